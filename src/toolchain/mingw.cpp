#include "toolchain/mingw.hpp"

#include "base/error.hpp"
#include "base/file.hpp"
#include "toolchain/build_systems.hpp"
#include "toolchain/conda_clang.hpp"
#include "toolchain/gcc_flags.hpp"
#include "toolchain/windows_python.hpp"

namespace felloe::toolchain {
namespace {

using recipe::CompilerFamily;
using tools::CondaRequest;

constexpr const char* triple = "x86_64-w64-mingw32";
constexpr unsigned gcc_under_clang = 14;

constexpr const char* meson_cross_text =
    "[binaries]\nc = 'gcc'\ncpp = 'g++'\nar = 'ar'\nstrip = 'strip'\nwindres = 'windres'\n"
    "pkg-config = 'pkg-config'\ncmake = 'cmake'\n[properties]\nneeds_exe_wrapper = true\n"
    "[host_machine]\nsystem = 'windows'\ncpu_family = 'x86_64'\ncpu = 'x86_64'\n"
    "endian = 'little'\n";

// CMake runs the build's Linux Python through the emulator too, so that has to work.
constexpr const char* emulator_script =
    "#!/bin/sh\ncase $1 in *.exe) echo 'a build cannot run Windows programs' >&2; exit 127 ;; "
    "esac\nexec \"$@\"\n";

recipe::Compiler compiler_of(const Settings& settings) {
  return settings.environment.compiler.value_or(recipe::Compiler{});
}

CondaRequest gcc_request(const recipe::Compiler& compiler) {
  const std::optional<unsigned> major =
      compiler.family == CompilerFamily::clang ? gcc_under_clang : compiler.major;
  if (!major) fail("no version of GCC has been chosen");
  return {"mingw", {fmt::format("gxx_impl_win-64={}", *major)}};
}

// The compiler's packages have all of its runtime DLLs but this one.
CondaRequest threads_request() {
  return {"winpthread", {"libwinpthread"}, "2.17", "win-64", false};
}

void install_packages(const Request& request, Installation& installation, Variables& variables) {
  const Strings& specs = request.settings.environment.packages;
  if (specs.empty()) return;
  const fs::path prefix = request.provisioner.prefix({"packages", specs, "2.17", "win-64"});
  installation.packages = prefix;
  installation.conda_prefixes.push_back(prefix);
  if (fs::exists(prefix / "Library/include"))
    installation.include_folders.push_back(prefix / "Library/include");
  // Visual C++'s runtime lies at the top of the prefix.
  for (const fs::path& folder : {prefix / "Library/lib", prefix / "Library/bin", prefix}) {
    if (fs::exists(folder)) installation.library_folders.push_back(folder);
  }
  add_prefix(variables, prefix / "Library");
}

fs::path only_child(const fs::path& folder) {
  for (const auto& entry : fs::directory_iterator(folder)) return entry.path();
  fail("{} is empty", folder);
}

// Points Clang at the files of the GCC in the prefix `gcc`.
void point_clang_at_gcc(const fs::path& gcc, Language language, Flags& flags) {
  const fs::path own = only_child(gcc / "lib/gcc" / triple);
  const fs::path system = gcc / triple / "sysroot/usr";
  Strings first{fmt::format("--target={}", triple), "--sysroot=" + system.string(),
                "--no-default-config", "-Qunused-arguments"};
  extend(flags.link_first,
         {"-fuse-ld=lld", "-L" + own.string(), "-L" + (gcc / triple / "lib").string()});
  if (language == Language::cxx) {
    first.emplace_back("--driver-mode=g++");
    for (const char* folder : {"", triple, "backward"})
      extend(flags.last, {"-isystem", (own / "include/c++" / folder).string()});
  }
  flags.first.insert(flags.first.begin(), first.begin(), first.end());
}

void add_folders(const Request& request, const Installation& installation, Flags& flags) {
  for (const fs::path& folder : installation.include_folders)
    extend(flags.last, {"-isystem", folder.string()});
  for (const fs::path& folder : installation.library_folders)
    flags.link_last.push_back("-L" + folder.string());
  const std::optional<Interpreter>& python = request.settings.python;
  if (!python) return;
  // These headers go first, since a backend names those of the Linux Python that it runs on.
  const fs::path home = windows_python(request.provisioner, *python);
  extend(flags.first, {"-I" + (home / "include").string(), "-DMS_WIN64="});
  if (python->free_threaded) flags.first.emplace_back("-DPy_GIL_DISABLED=1");
  flags.link_last.push_back("-L" + (home / "libs").string());
}

// On Windows a module must link to Python. One for a single version takes all from that version's
// DLL. Any other may be for the stable ABI, so python3.dll comes first.
void add_python_libraries(const Interpreter& python, Flags& flags) {
  flags.exact_python = {"-l" + python_library(python)};
  if (!python.free_threaded) flags.any_python = {"-lpython3"};
  extend(flags.any_python, flags.exact_python);
}

}  // namespace

Flags mingw_flags(const recipe::CodeOptions& code, CompilerFamily family) {
  const bool is_clang = family == CompilerFamily::clang;
  Flags flags{.first = cpu_flags(code), .optimisation = optimisation_flags(code)};
  // The stack is aligned to 16 bytes, and GCC spills AVX registers as if it were 32.
  if (!is_clang) flags.first.emplace_back("-Wa,-mbig-obj,-muse-unaligned-vector-move");
  extend(flags.first, string_abi_flags(code));
  if (code.hardening) {
    flags.first.emplace_back("-fstack-protector-strong");
    extend(flags.first, fortify_flags(code));
  }
  if (code.debug_info != recipe::DebugInfo::none) {
    extend(flags.first, debug_flags(code));
    flags.link_last.emplace_back("-Wl,--pdb=");
    // GCC 15 has -gcodeview too, and crashes with it. Without it, a PDB names only the functions.
    if (is_clang) {
      flags.first.emplace_back("-gcodeview");
      flags.link_last.emplace_back("-Wl,-Xlink=-pdbaltpath:%_PDB%");
    }
  }
  flags.link_last.emplace_back(is_clang ? "-Wl,-Xlink=-Brepro" : "-Wl,--disable-auto-image-base");
  flags.first.push_back(cache_map_flag());
  return flags;
}

Strings Mingw::conda_specifications(const Settings& settings) const {
  const recipe::Compiler compiler = compiler_of(settings);
  Strings specs = gcc_request(compiler).specs;
  if (compiler.family == CompilerFamily::clang) extend(specs, clang_request(compiler).specs);
  extend(specs, settings.environment.packages);
  return specs;
}

Mingw::Wrappers Mingw::install_compilers(const Request& request, Installation& installation,
                                         Variables& variables) {
  const recipe::Compiler compiler = compiler_of(request.settings);
  const fs::path gcc = request.provisioner.prefix(gcc_request(compiler));
  const fs::path threads = request.provisioner.prefix(threads_request());
  const std::string path_start = (gcc / "bin" / triple).string() + "-";
  installation.conda_prefixes.insert(installation.conda_prefixes.end(), {gcc, threads});
  installation.library_folders.push_back(gcc / triple / "lib");
  installation.library_folders.push_back(threads / "Library/bin");
  variables["CMAKE_PREFIX_PATH"] = (gcc / triple / "sysroot/usr").string();
  variables["PKG_CONFIG_LIBDIR"] = (gcc / triple / "sysroot/usr/lib/pkgconfig").string();
  install_packages(request, installation, variables);

  std::optional<fs::path> clang;
  if (compiler.family == CompilerFamily::clang)
    clang = request.provisioner.prefix(clang_request(compiler)) / "bin/clang";

  FolderContent content;
  const auto wrap = [&](const std::string& name, const std::string& alias, Language language) {
    Flags flags = mingw_flags(request.settings.code, compiler.family);
    if (clang) point_clang_at_gcc(gcc, language, flags);
    add_folders(request, installation, flags);
    if (request.settings.python) add_python_libraries(*request.settings.python, flags);
    content.files["bin/" + name] = compiler_wrapper(clang.value_or(path_start + name), flags,
                                                    wrapper_settings(request, installation));
    content.links["bin/" + alias] = name;
    content.links[fmt::format("bin/{}-{}", triple, name)] = name;
  };
  wrap("gcc", "cc", Language::c);
  wrap("g++", "c++", Language::cxx);
  for (const std::string& name :
       split_words("ar as ld nm ranlib strip objcopy objdump strings "
                   "dlltool windres windmc cpp gcc-ar gcc-nm gcc-ranlib")) {
    content.links["bin/" + name] = path_start + name;
    content.links[fmt::format("bin/{}-{}", triple, name)] = path_start + name;
  }
  return {content, Cross{meson_cross_text, emulator_script}};
}

std::string Mingw::cross_cmake_lines(const Request& request,
                                     const Installation& installation) const {
  std::string text = cmake_set("CMAKE_SYSTEM_NAME", {"Windows"}) +
                     cmake_set("CMAKE_SYSTEM_PROCESSOR", {"AMD64"}) +
                     cmake_set("CMAKE_RC_COMPILER", {installation.wrappers / "bin/windres"});
  if (request.settings.python) text += windows_python_cmake_lines(request);
  return text;
}

void Mingw::describe_target_python(const Request& request, Variables& variables) const {
  describe_windows_python(request, variables);
}

void Mingw::adapt_requirements(const Request& request, const tools::Venv& venv) const {
  use_windows_numpy_headers(request, venv);
}

Strings Mingw::target_install_arguments() const {
  return windows_install_arguments();
}

}  // namespace felloe::toolchain
