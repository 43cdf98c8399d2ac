#include "environment/mingw.hpp"

#include "base/embedded.hpp"
#include "base/error.hpp"
#include "base/file.hpp"
#include "base/json.hpp"
#include "environment/variant.hpp"
#include "recipe/values.hpp"
#include "store/cache.hpp"

namespace felloe::environment {
namespace {

using tools::CondaRequest;

constexpr const char* triple = "x86_64-w64-mingw32";

bool uses_clang(const recipe::Build& build) {
  return recipe::parse_compiler(build.environment.compiler).family == "clang";
}

// Clang takes the headers, the C++ library and the binary tools from GCC's packages.
CondaRequest gcc_request(const recipe::Build& build) {
  const std::string major = recipe::parse_compiler(build.environment.compiler).major;
  return {"mingw", {"gxx_impl_win-64=" + (uses_clang(build) ? "14" : major)}};
}

CondaRequest clang_request(const recipe::Build& build) {
  const std::string major = recipe::parse_compiler(build.environment.compiler).major;
  const std::string version = major.empty() ? "" : "=" + major;
  return {"clang", {"clang" + version, "lld" + version}, "2.28"};
}

// The compiler's packages have all of its runtime DLLs but this one.
CondaRequest threads_request() {
  return {"winpthread", {"libwinpthread"}, "2.17", "win-64", false};
}

CondaRequest packages_request(const recipe::Build& build) {
  return {"packages", build.environment.packages, "2.17", "win-64"};
}

// "python312", "python313t"
std::string python_library(const recipe::Build& build) {
  return "python" + recipe::python_tag(build.python).substr(2);
}

// "cp312-win_amd64"
std::string module_tag(const recipe::Build& build) {
  return recipe::python_tag(build.python) + "-" + build.platform;
}

fs::path only_child(const fs::path& folder) {
  for (const auto& entry : fs::directory_iterator(folder)) return entry.path();
  fail("{} is empty", folder);
}

Flags clang_flags(const fs::path& gcc, Language language) {
  const fs::path own = only_child(gcc / "lib/gcc" / triple);
  const fs::path system = gcc / triple / "sysroot/usr";
  Flags flags{
      .first = {fmt::format("--target={}", triple), "--sysroot=" + system.string(),
                "--no-default-config", "-Qunused-arguments"},
      .link_first = {"-fuse-ld=lld", "-L" + own.string(), "-L" + (gcc / triple / "lib").string()}};
  if (language != Language::cxx) return flags;
  flags.first.emplace_back("--driver-mode=g++");
  for (const char* folder : {"", triple, "backward"}) {
    extend(flags.last, {"-isystem", (own / "include/c++" / folder).string()});
  }
  return flags;
}

Flags mingw_flags(const Request& request, const Toolchain& toolchain, Flags flags) {
  const recipe::Build& build = request.build;
  extend(flags.first, recipe::parse_cpu_level(build.compile.cpu_level).flags);
  // The stack is aligned to 16 bytes, and GCC spills AVX registers as if it were 32.
  if (!uses_clang(build)) flags.first.emplace_back("-Wa,-mbig-obj,-muse-unaligned-vector-move");
  if (!build.compile.cxx11_abi.empty()) {
    flags.first.push_back(
        fmt::format("-D_GLIBCXX_USE_CXX11_ABI={:d}", build.compile.cxx11_abi == "true"));
  }
  if (build.compile.hardening) flags.first.emplace_back("-fstack-protector-strong");
  if (build.compile.hardening && build.compile.type != "debug") {
    extend(flags.first, {"-U_FORTIFY_SOURCE", "-D_FORTIFY_SOURCE=2"});
  }
  if (build.symbols.level != "none") {
    flags.first.emplace_back(build.symbols.level == "full" ? "-g" : "-g1");
    // GCC 15 has this flag too, and crashes with it. Its PDBs name only the functions.
    if (uses_clang(build)) flags.first.emplace_back("-gcodeview");
    flags.link_last.emplace_back("-Wl,--pdb=");
    if (uses_clang(build)) flags.link_last.emplace_back("-Wl,-Xlink=-pdbaltpath:%_PDB%");
  }
  flags.link_last.emplace_back(uses_clang(build) ? "-Wl,-Xlink=-Brepro"
                                                 : "-Wl,--disable-auto-image-base");
  flags.first.push_back(fmt::format("-ffile-prefix-map={}=/usr/src/felloe/cache", cache_root()));
  for (const fs::path& folder : toolchain.include_folders) {
    extend(flags.last, {"-isystem", folder.string()});
  }
  for (const fs::path& folder : toolchain.library_folders) {
    flags.link_last.push_back("-L" + folder.string());
  }
  if (build.python.empty()) return flags;
  // In front, since a backend names the headers of the Python that it runs on.
  const fs::path python = windows_python(request.provisioner, build);
  extend(flags.first, {"-I" + (python / "include").string(), "-DMS_WIN64="});
  if (build.python.ends_with('t')) flags.first.emplace_back("-DPy_GIL_DISABLED=1");
  flags.link_last.push_back("-L" + (python / "libs").string());
  return flags;
}

// On Windows a module must link to Python. One for a single version takes all from that version's
// DLL. Any other may be for the stable ABI, so python3.dll comes first.
std::string linking_python(const recipe::Build& build, const std::string& name) {
  const std::string exact = build.python.empty() ? "" : "-l" + python_library(build);
  const bool stable = !build.python.empty() && !build.python.ends_with('t');
  return fmt::format(
      "#!/bin/sh\ncase \" $* \" in\n"
      "  *' -c '* | *' -E '*) ;;\n"
      "  *'.cp3'*'-win_amd64.pyd '*) set -- \"$@\" {0} ;;\n"
      "  *' -shared '*) set -- \"$@\" {1} {0} ;;\n"
      "esac\nexec \"${{0%/*}}/../inner/{2}\" \"$@\"\n",
      exact, stable ? "-lpython3" : "", name);
}

void add_windows_prefix(Toolchain& toolchain, Variables& variables, const fs::path& prefix) {
  toolchain.conda_prefixes.push_back(prefix);
  if (fs::exists(prefix / "Library/include")) {
    toolchain.include_folders.push_back(prefix / "Library/include");
  }
  // Visual C++'s runtime lies at the top.
  for (const fs::path& folder : {prefix / "Library/lib", prefix / "Library/bin", prefix}) {
    if (fs::exists(folder)) toolchain.library_folders.push_back(folder);
  }
  add_prefix(variables, prefix / "Library", false);
}

}  // namespace

bool uses_mingw(const recipe::Build& build) {
  return build.environment.kind == "conda" && build.platform.starts_with("win");
}

Strings mingw_specifications(const recipe::Build& build) {
  Strings specs = gcc_request(build).specs;
  if (uses_clang(build)) extend(specs, clang_request(build).specs);
  extend(specs, build.environment.packages);
  return specs;
}

fs::path windows_python(tools::Provisioner& provisioner, const recipe::Build& build) {
  const std::string number = recipe::python_number(build.python);
  const bool two_kinds = parse_number(number.substr(2)) >= 13;
  const std::string spec = fmt::format("python={}.*=*_{}", number,
                                       two_kinds ? recipe::python_tag(build.python) : "cpython");
  return provisioner.prefix({"winpython" + build.python, {spec}, "2.17", "win-64"});
}

FolderContent open_mingw(const Request& request, Toolchain& toolchain, Variables& variables) {
  const recipe::Build& build = request.build;
  const fs::path gcc = request.provisioner.prefix(gcc_request(build));
  const std::string tools = (gcc / "bin" / triple).string() + "-";
  const fs::path threads = request.provisioner.prefix(threads_request());
  toolchain.conda_prefixes = {gcc, threads};
  toolchain.library_folders.push_back(gcc / triple / "lib");
  toolchain.library_folders.push_back(threads / "Library/bin");
  variables["CMAKE_PREFIX_PATH"] = (gcc / triple / "sysroot/usr").string();
  variables["PKG_CONFIG_LIBDIR"] = (gcc / triple / "sysroot/usr/lib/pkgconfig").string();
  if (!build.environment.packages.empty()) {
    toolchain.packages = request.provisioner.prefix(packages_request(build));
    add_windows_prefix(toolchain, variables, toolchain.packages);
  }

  FolderContent content;
  const fs::path clang =
      uses_clang(build) ? request.provisioner.prefix(clang_request(build)) / "bin/clang" : "";
  const auto wrap = [&](const std::string& name, const std::string& alias, Language language) {
    const Flags own = clang.empty() ? Flags() : clang_flags(gcc, language);
    content.files["inner/" + name] = compiler_wrapper(
        clang.empty() ? fs::path(tools + name) : clang, mingw_flags(request, toolchain, own),
        wrapper_settings(request, toolchain));
    content.files["bin/" + name] = linking_python(build, name);
    content.links["bin/" + alias] = name;
    content.links[fmt::format("bin/{}-{}", triple, name)] = name;
  };
  wrap("gcc", "cc", Language::c);
  wrap("g++", "c++", Language::cxx);
  for (const std::string& name :
       split_words("ar as ld nm ranlib strip objcopy objdump strings "
                   "dlltool windres windmc cpp gcc-ar gcc-nm gcc-ranlib")) {
    content.links["bin/" + name] = tools + name;
    content.links[fmt::format("bin/{}-{}", triple, name)] = tools + name;
  }
  // CMake runs the build's Python through this too.
  content.files["bin/emulate"] =
      "#!/bin/sh\ncase $1 in *.exe) echo 'a build cannot run Windows programs' >&2; exit 127 ;; "
      "esac\nexec \"$@\"\n";
  content.files["meson-cross.ini"] =
      "[binaries]\nc = 'gcc'\ncpp = 'g++'\nar = 'ar'\nstrip = 'strip'\nwindres = 'windres'\n"
      "pkg-config = 'pkg-config'\ncmake = 'cmake'\n[properties]\nneeds_exe_wrapper = true\n"
      "[host_machine]\nsystem = 'windows'\ncpu_family = 'x86_64'\ncpu = 'x86_64'\n"
      "endian = 'little'\n";
  return content;
}

std::string mingw_cmake_lines(const Request& request, const Toolchain& toolchain) {
  const recipe::Build& build = request.build;
  std::string text = fmt::format(
      "set(CMAKE_SYSTEM_NAME Windows)\nset(CMAKE_SYSTEM_PROCESSOR AMD64)\n"
      "set(CMAKE_RC_COMPILER [==[{0}/bin/windres]==])\n"
      "set(CMAKE_CROSSCOMPILING_EMULATOR [==[{0}/bin/emulate]==])\n",
      toolchain.wrappers);
  if (build.python.empty()) return text;
  const fs::path python = windows_python(request.provisioner, build);
  const std::string stable = build.python.ends_with('t') ? "python3t.lib" : "python3.lib";
  for (const char* package : {"Python", "Python3", "PYTHON"}) {
    for (const auto& [name, value] :
         Variables{{"INCLUDE_DIR", (python / "include").string()},
                   {"LIBRARY", (python / "libs" / python_library(build)).string() + ".lib"},
                   {"SABI_LIBRARY", (python / "libs" / stable).string()},
                   {"SOABI", module_tag(build)}}) {
      text += fmt::format("set({}_{} [==[{}]==] CACHE STRING \"\" FORCE)\n", package, name, value);
    }
    // CMake 4.4 does not work this out for a SABI_LIBRARY that it is given, and then rejects it.
    text += fmt::format("set(_{}_ABI {})\n", package, build.python.ends_with('t') ? "t" : "<none>");
  }
  return text;
}

void describe_windows_python(Environment& environment) {
  const recipe::Build& build = environment.build();
  const fs::path python = windows_python(environment.request().provisioner, build);
  const fs::path folder = environment.request().work / "cross-python";
  write_file(folder / "sitecustomize.py", embedded_file("python/windows_target.py"));
  write_file(folder / "target.json", compact_json({{"tag", module_tag(build)},
                                                   {"home", python.string()},
                                                   {"library", python_library(build)}}));
  Variables& variables = environment.variables();
  variables["_PYTHON_HOST_PLATFORM"] = "win-amd64";
  variables["SETUPTOOLS_EXT_SUFFIX"] = "." + module_tag(build) + ".pyd";
  tools::prepend_path(variables, "PYTHONPATH", folder);
}

void use_windows_headers(const Environment& environment, const tools::Venv& venv) {
  const fs::path site =
      venv.folder() / "lib" / ("python" + environment.build().python) / "site-packages";
  for (const auto& entry : fs::directory_iterator(site)) {
    const std::string name = entry.path().stem().string();
    if (!name.starts_with("numpy-") || entry.path().extension() != ".dist-info") continue;
    const fs::path other = environment.request().work / ("windows-" + name);
    if (fs::exists(other)) return;
    venv.install({"--quiet", "--no-deps", "--only-binary", ":all:", "--python-platform",
                  "x86_64-pc-windows-msvc", "--target", other.string(),
                  "numpy==" + name.substr(6)});
    for (const auto& file : fs::recursive_directory_iterator(other / "numpy")) {
      if (file.path().extension() != ".h") continue;
      copy_file_atomically(file.path(), site / file.path().lexically_relative(other));
    }
  }
}

}  // namespace felloe::environment
