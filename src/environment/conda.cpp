#include "environment/conda.hpp"

#include "base/error.hpp"
#include "base/file.hpp"
#include "environment/hybrid.hpp"
#include "environment/mingw.hpp"
#include "environment/variant.hpp"
#include "recipe/values.hpp"
#include "tools/micromamba.hpp"

namespace felloe::environment {
namespace {

using tools::CondaRequest;

std::string glibc_of(const recipe::Build& build) {
  const std::string glibc = recipe::parse_platform(build.platform).glibc;
  return glibc.empty() ? "2.28" : has({"2.5", "2.12"}, glibc) ? "2.17" : glibc;
}

std::string triple_of(const std::string& architecture) {
  return architecture + "-conda-linux-gnu";
}

CondaRequest compiler_request(const recipe::Build& build) {
  const std::string subdir =
      tools::conda_subdir(recipe::parse_platform(build.platform).architecture);
  const std::string major = recipe::parse_compiler(build.environment.compiler).major;
  Strings specs{fmt::format("gxx_impl_{}={}", subdir, major),
                fmt::format("sysroot_{}={}", subdir, glibc_of(build))};
  if (build.environment.fortran) specs.push_back(fmt::format("gfortran_impl_{}={}", subdir, major));
  return {"gcc", specs, glibc_of(build)};
}

CondaRequest packages_request(const recipe::Build& build) {
  CondaRequest request{"packages", build.environment.packages, glibc_of(build),
                       tools::conda_subdir(recipe::parse_platform(build.platform).architecture)};
  const recipe::Accelerator accelerator = recipe::parse_accelerator(build.accelerator);
  if (accelerator.kind != "cuda") return request;
  if (build.environment.toolkit.empty())
    extend(request.specs, {"cuda-nvcc-impl", "cuda-nvcc-tools", "cuda-cudart-dev",
                           "cuda-cudart-static", "cuda-driver-dev"});
  if (!build.environment.cudnn.empty()) request.specs.push_back("cudnn=" + build.environment.cudnn);
  if (!request.specs.empty()) request.specs.push_back("cuda-version=" + accelerator.version);
  // CUDA's tools need more than what is linked from it does; the audit judges that.
  if (request.glibc == "2.17") request.glibc = "2.28";
  return request;
}

// The host's ordinary commands, without those that would bring its compilers or libraries in.
fs::path host_commands(tools::Provisioner& provisioner) {
  static const Strings left_out = split_words(
      "*gcc* *g++* *gfortran* cc c++ c89* c99* cpp cpp-* f77 f95 clang* flang* ld ld.* lld* gold "
      "mold as *-linux-gnu-* "
      "*-config *pkgconf* cmake ccmake ctest cpack meson ninja python?* pip* cython* nvcc hipcc* "
      "mpi* ccache");
  FolderContent content;
  for (const char* folder : {"/usr/bin", "/bin", "/usr/sbin", "/sbin"}) {
    std::error_code missing;
    for (const fs::directory_entry& entry : fs::directory_iterator(folder, missing)) {
      const std::string name = entry.path().filename();
      if (!glob_match_any(left_out, name)) content.links.emplace("bin/" + name, entry.path());
    }
  }
  // For scripts that run before the build's own Python is there.
  if (fs::exists("/usr/bin/python3"))
    content.links.insert({{"bin/python3", "/usr/bin/python3"}, {"bin/python", "/usr/bin/python3"}});
  return make_tool_folder(provisioner, "commands", content) / "bin";
}

FolderContent compiler_wrappers(const Request& request, const Toolchain& toolchain,
                                const std::string& tools, const fs::path& hybrid) {
  FolderContent content;
  const auto wrap = [&](const std::string& name, const std::string& alias, Language language) {
    Flags flags = variant_flags(request, toolchain, language);
    extend(flags.link_first,
           {"-specs=" + (hybrid / "clean.specs").string(), "-L" + (hybrid / "link").string()});
    extend(flags.link_last, {"-Wl,--exclude-libs,libnonshared.a", "-Wl,--gc-sections"});
    content.files["bin/" + name] =
        compiler_wrapper(tools + name, flags, wrapper_settings(request, toolchain));
    content.links["bin/" + alias] = name;
    content.links["bin/" + fs::path(tools + name).filename().string()] = name;
  };
  wrap("gcc", "cc", Language::c);
  wrap("g++", "c++", Language::cxx);
  if (request.build.environment.fortran) wrap("gfortran", "f95", Language::fortran);
  for (const std::string& name : split_words("ar as ld nm ranlib strip objcopy objdump readelf "
                                             "size strings cpp gcov gcc-ar gcc-nm gcc-ranlib")) {
    content.links["bin/" + name] = tools + name;
  }
  return content;
}

void add_build_tools(const Request& request, const Toolchain& toolchain, FolderContent& content) {
  const fs::path prefix =
      request.provisioner.prefix({"tools", {"cmake", "ninja", "make", "pkg-config"}});
  for (const std::string name : {"cmake", "ctest", "ninja", "make"})
    content.links["tools/" + name] = prefix / "bin" / name;
  content.links["tools/gmake"] = prefix / "bin/make";
  // The script in front of it adds the prefix's own libraries to the search.
  content.links["tools/pkg-config"] =
      prefix /
      (fs::exists(prefix / "bin/pkg-config.bin") ? "bin/pkg-config.bin" : "bin/pkg-config");
  if (!toolchain.ccache.empty()) content.links["tools/ccache"] = toolchain.ccache;
}

void add_cross_tools(const Request& request, const fs::path& sysroot, FolderContent& content) {
  const std::string architecture = recipe::parse_platform(request.build.platform).architecture;
  content.files["bin/emulate"] =
      fmt::format("#!/bin/sh\nexec {} \"$@\"\n",
                  quote_words({find_emulator(request.provisioner, architecture), "-L", sysroot}));
  content.files["meson-cross.ini"] = fmt::format(
      "[binaries]\nc = 'gcc'\ncpp = 'g++'\nfortran = 'gfortran'\nar = 'ar'\nstrip = "
      "'strip'\npkg-config = 'pkg-config'\ncmake = 'cmake'\n"
      "exe_wrapper = 'emulate'\n[properties]\nneeds_exe_wrapper = true\nskip_sanity_check = true\n"
      "[host_machine]\nsystem = 'linux'\ncpu_family = '{0}'\ncpu = '{0}'\nendian = 'little'\n",
      architecture);
}

FolderContent open_linux_gcc(const Request& request, Toolchain& toolchain, Variables& variables) {
  const recipe::Build& build = request.build;
  const std::string architecture = recipe::parse_platform(build.platform).architecture;
  const bool cross = architecture != host_architecture();
  const fs::path gcc = request.provisioner.prefix(compiler_request(build));
  const std::string tools = gcc / "bin" / (triple_of(architecture) + "-");
  const fs::path hybrid =
      make_hybrid(request.provisioner, tools,
                  linkage::policy_for(fmt::format(
                      "manylinux_{}_{}", replace_all(glibc_of(build), ".", "_"), architecture)));
  toolchain.conda_prefixes = {gcc};
  toolchain.library_folders.push_back(hybrid / "runtime");
  variables["CMAKE_PREFIX_PATH"] = sysroot_in(gcc, architecture) / "usr";
  variables["CMAKE_LIBRARY_PATH"] = hybrid / "link";
  variables["PKG_CONFIG_LIBDIR"] = sysroot_in(gcc, architecture) / "usr/lib64/pkgconfig";

  if (const CondaRequest wanted = packages_request(build); !wanted.specs.empty()) {
    toolchain.packages = request.provisioner.prefix(wanted);
    toolchain.conda_prefixes.push_back(toolchain.packages);
    for (const fs::path& prefix :
         {toolchain.packages, toolchain.packages / "targets" / (architecture + "-linux")}) {
      if (fs::exists(prefix / "include")) toolchain.include_folders.push_back(prefix / "include");
      if (fs::exists(prefix / "lib")) toolchain.library_folders.push_back(prefix / "lib");
    }
    add_prefix(variables, toolchain.packages, false);
  }

  FolderContent content = compiler_wrappers(request, toolchain, tools, hybrid);
  if (cross) add_cross_tools(request, sysroot_in(gcc, architecture), content);
  return content;
}

}  // namespace

fs::path sysroot_in(const fs::path& prefix, const std::string& architecture) {
  return prefix / triple_of(architecture) / "sysroot";
}

Strings conda_specifications(const recipe::Build& build) {
  if (uses_mingw(build)) return mingw_specifications(build);
  Strings specs = compiler_request(build).specs;
  extend(specs, packages_request(build).specs);
  return specs;
}

void open_conda(const Request& request, Toolchain& toolchain, Variables& variables) {
  const recipe::Build& build = request.build;
  variables = {{"PATH", host_commands(request.provisioner)},
               {"HOME", request.work / "home"},
               {"LANG", "C.UTF-8"}};
  if (request.purpose != Purpose::compile) {
    variables["PATH"] += ":/usr/bin:/bin";  // a test may use any of the machine's programs
    return;
  }
  FolderContent content = uses_mingw(build) ? open_mingw(request, toolchain, variables)
                                            : open_linux_gcc(request, toolchain, variables);
  const bool cross = content.files.contains("meson-cross.ini");
  add_build_tools(request, toolchain, content);
  toolchain.wrappers = make_tool_folder(request.provisioner, "wrappers", content);
  if (cross) toolchain.meson_cross_file = toolchain.wrappers / "meson-cross.ini";
  tools::prepend_path(variables, "PATH", toolchain.wrappers / "tools");
  if (!toolchain.packages.empty() && !cross)
    tools::prepend_path(variables, "PATH", toolchain.packages / "bin");
  tools::prepend_path(variables, "PATH", toolchain.wrappers / "bin");
  // setuptools would take each of these from Python, with that prefix's paths in them.
  variables.insert({{"CC", "gcc"},
                    {"CXX", "g++"},
                    {"AR", "ar"},
                    {"RANLIB", "ranlib"},
                    {"LDSHARED", "gcc -shared"},
                    {"LDCXXSHARED", "g++ -shared"}});
  if (build.environment.fortran) variables["FC"] = "gfortran";
}

fs::path conda_python(tools::Provisioner& provisioner, const recipe::Build& build,
                      const std::string& architecture) {
  const std::string number = recipe::python_number(build.python);
  // From 3.13 on, the end of the build string tells the two kinds apart.
  const bool two_kinds = parse_number(number.substr(2)) >= 13;
  const std::string spec = fmt::format("python={}.*=*_{}", number,
                                       two_kinds ? recipe::python_tag(build.python) : "cpython");
  return provisioner.prefix({"python" + build.python,
                             {spec},
                             glibc_of(build),
                             tools::conda_subdir(architecture)}) /
         "bin" / ("python" + number);
}

void add_cross_python(Environment& environment) {
  const recipe::Build& build = environment.build();
  const std::string architecture = recipe::parse_platform(build.platform).architecture;
  if (uses_mingw(build)) return describe_windows_python(environment);
  if (!environment.toolchain().hermetic || architecture == host_architecture()) return;
  const fs::path prefix = conda_python(environment.request().provisioner, build, architecture)
                              .parent_path()
                              .parent_path();
  const std::string module = fmt::format("_sysconfigdata_{}_linux_{}-linux-gnu",
                                         build.python.ends_with('t') ? "t" : "", architecture);
  const fs::path folder = environment.request().work / "cross-python";
  write_file(folder / (module + ".py"),
             read_file(prefix / "lib" / ("python" + build.python) / (module + ".py")));
  Variables& variables = environment.variables();
  variables["_PYTHON_HOST_PLATFORM"] = "linux-" + architecture;
  variables["_PYTHON_SYSCONFIGDATA_NAME"] = module;
  tools::prepend_path(variables, "PYTHONPATH", folder);
}

std::optional<fs::path> find_utility(const Request& request, const Variables& variables,
                                     const std::string& name) {
  const auto runs = [&](const fs::path& program) {
    return run_process({{"/bin/sh", "-c", "exec \"$0\" --version", program}, variables},
                       [](std::string_view) {})
        .ok();
  };
  const std::string& kind = request.build.environment.kind;
  if (kind != "conda" && variables.contains("PATH")) {
    const auto own = find_program(name, variables.at("PATH"));
    if (own && runs(*own)) return own;
  }
  const fs::path program = request.provisioner.prefix({name, {name}}) / "bin" / name;
  return kind != "container" || runs(program) ? std::optional(program) : std::nullopt;
}

fs::path find_emulator(tools::Provisioner& provisioner, const std::string& architecture) {
  return provisioner.prefix({"qemu", {"qemu-execve-" + architecture}, "2.28"}) / "bin" /
         ("qemu-execve-" + architecture);
}

}  // namespace felloe::environment
