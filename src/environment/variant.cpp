#include "environment/variant.hpp"

#include "base/file.hpp"
#include "base/os.hpp"
#include "environment/gpu.hpp"
#include "environment/mingw.hpp"
#include "recipe/project_facts.hpp"
#include "recipe/values.hpp"
#include "store/cache.hpp"

namespace felloe::environment {
namespace {

struct BuildType {
  std::string cmake, meson, flags;
};

const BuildType& build_type(const std::string& name) {
  static const std::map<std::string, BuildType> types{
      {"release", {"Release", "release", "-O2 -DNDEBUG"}},
      {"debug", {"Debug", "debug", "-O0 -g"}},
      {"relwithdebinfo", {"RelWithDebInfo", "debugoptimized", "-O2 -g -DNDEBUG"}},
      {"minsizerel", {"MinSizeRel", "minsize", "-Os -DNDEBUG"}}};
  return types.at(name.empty() ? "release" : name);
}

void add_hardening(const recipe::Build& build, Language language, Flags& flags) {
  const bool x86 = recipe::parse_platform(build.platform).architecture == "x86_64";
  const bool arm = recipe::parse_platform(build.platform).architecture == "aarch64";
  extend(flags.first, {"-fstack-protector-strong", "-fstack-clash-protection"});
  if (x86 || arm)
    flags.first.emplace_back(x86 ? "-fcf-protection=full" : "-mbranch-protection=standard");
  extend(flags.link_last, {"-Wl,-z,relro,-z,now,-z,noexecstack"});
  // Fortifying needs optimisation, and glibc warns where there is none.
  if (language != Language::fortran && build.compile.type != "debug")
    extend(flags.first, {"-U_FORTIFY_SOURCE", "-D_FORTIFY_SOURCE=2"});
}

std::string cmake_line(std::string_view name, const Strings& values, bool cached = false) {
  return fmt::format("set({} [==[{}]==]{})\n", name, join(values, ";"),
                     cached ? " CACHE STRING \"\"" : "");
}

std::string cmake_toolchain(const Request& request, const Toolchain& toolchain) {
  const recipe::Build& build = request.build;
  const std::string architecture = recipe::parse_platform(build.platform).architecture;
  std::string text = cmake_line("CMAKE_BUILD_RPATH_USE_ORIGIN", {"ON"});
  if (toolchain.hermetic) {
    text += cmake_line("CMAKE_FIND_USE_CMAKE_SYSTEM_PATH", {"OFF"}) +
            cmake_line("CMAKE_FIND_USE_PACKAGE_REGISTRY", {"OFF"}) +
            cmake_line("CMAKE_SYSTEM_IGNORE_PREFIX_PATH", {"/", "/usr", "/usr/local"}) +
            "set_property(GLOBAL PROPERTY FIND_LIBRARY_USE_LIB64_PATHS TRUE)\n";
  }
  if (uses_mingw(build)) {
    text += mingw_cmake_lines(request, toolchain);
  } else if (toolchain.hermetic && architecture != host_architecture()) {
    text += cmake_line("CMAKE_SYSTEM_NAME", {"Linux"}) +
            cmake_line("CMAKE_SYSTEM_PROCESSOR", {architecture}) +
            cmake_line("CMAKE_CROSSCOMPILING_EMULATOR", {toolchain.wrappers / "bin/emulate"});
  }
  // pybind11 strips each module as it is linked.
  if (build.symbols.level != "none" && !on_windows)
    text += cmake_line("CMAKE_STRIP", {"true"}, true);
  if (build.compile.hardening) text += cmake_line("CMAKE_POSITION_INDEPENDENT_CODE", {"ON"}, true);
  if (build.accelerator.starts_with("rocm") && !build.compile.gpu_targets.empty()) {
    for (const char* name : {"CMAKE_HIP_ARCHITECTURES", "GPU_TARGETS", "AMDGPU_TARGETS"})
      text += cmake_line(name, build.compile.gpu_targets, true);
  }
  return text;
}

// These choose their own optimisation. setuptools takes its flags from Python, where they differ
// between versions and so would defeat ccache.
bool backend_has_flags(const fs::path& project) {
  const std::string backend = recipe::read_build_system(project).backend;
  return backend.starts_with("scikit_build_core.build") || backend.starts_with("mesonpy");
}

}  // namespace

Flags variant_flags(const Request& request, const Toolchain& toolchain, Language language) {
  const recipe::Build& build = request.build;
  const recipe::CpuLevel& level = recipe::parse_cpu_level(build.compile.cpu_level);
  Flags flags{.first = level.flags};
  // A new loader then refuses the library on an older CPU, where it would crash.
  if (toolchain.hermetic && level.name.starts_with("x86-64-v"))
    flags.library_first.push_back("-Wl,-z," + level.name);
  const bool old_abi = toolchain.hermetic && recipe::parse_platform(build.platform).glibc == "2.17";
  if (language != Language::fortran && (old_abi || !build.compile.cxx11_abi.empty())) {
    flags.first.push_back(
        fmt::format("-D_GLIBCXX_USE_CXX11_ABI={:d}", build.compile.cxx11_abi == "true"));
  }
  if (build.compile.hardening) add_hardening(build, language, flags);
  if (build.symbols.level != "none") {
    flags.first.emplace_back(build.symbols.level == "full" ? "-g" : "-g1");
    flags.link_first.emplace_back("-Wl,--build-id=sha1");
  }
  flags.first.push_back(fmt::format("-ffile-prefix-map={}=/usr/src/felloe/cache", cache_root()));
  for (const fs::path& folder : toolchain.include_folders)
    extend(flags.last, {language == Language::fortran ? "-I" : "-isystem", folder});
  for (const fs::path& folder : toolchain.library_folders) {
    extend(flags.link_last,
           {"-L" + folder.string(), "-Xlinker", "-rpath-link", "-Xlinker", folder});
    // Programs are run during a build. Libraries get their search paths from the repair.
    extend(flags.program_last, {"-Xlinker", "-rpath", "-Xlinker", folder});
  }
  if (!flags.program_last.empty()) flags.program_last.emplace_back("-Wl,--disable-new-dtags");
  return flags;
}

WrapperSettings wrapper_settings(const Request& request, const Toolchain& toolchain) {
  return {toolchain.ccache, toolchain.hermetic, request.build.symbols.level != "none"};
}

void add_variant_variables(const Request& request, const Toolchain& toolchain,
                           Variables& variables) {
  const recipe::Compile& compile = request.build.compile;
  const BuildType& type = build_type(compile.type);
  variables["CMAKE_BUILD_TYPE"] = type.cmake;
  if (!compile.type.empty()) variables["SKBUILD_CMAKE_BUILD_TYPE"] = type.cmake;
  if (compile.type == "debug") variables["DEBUG"] = "1";
  if (compile.type == "relwithdebinfo") variables["REL_WITH_DEB_INFO"] = "1";
  if (!compile.cxx11_abi.empty())
    variables["_GLIBCXX_USE_CXX11_ABI"] = compile.cxx11_abi == "true" ? "1" : "0";
  if (request.build.symbols.level != "none") variables["SKBUILD_INSTALL_STRIP"] = "false";
  const bool builds_wheel = !request.build.python.empty();
  if (!on_windows && (!builds_wheel || !backend_has_flags(request.project))) {
    const std::string flags = type.flags + (builds_wheel ? " -fno-strict-overflow" : " -fPIC");
    for (const char* name : {"CFLAGS", "CXXFLAGS"})
      variables[name] = trim(flags + " " + variables[name]);
  }
  variables.merge(gpu_target_variables(request.build));
  // CMake 4 refuses projects that ask for no more than CMake 3.4.
  variables.emplace("CMAKE_POLICY_VERSION_MINIMUM", "3.5");
  const fs::path folder = make_tool_folder(
      request.provisioner, "cmake", {{{"toolchain.cmake", cmake_toolchain(request, toolchain)}}});
  variables.emplace("CMAKE_TOOLCHAIN_FILE", folder / "toolchain.cmake");
}

void add_prefix(Variables& variables, const fs::path& prefix, bool programs) {
  tools::prepend_path(variables, "CMAKE_PREFIX_PATH", prefix);
  for (const char* folder : {"share", "lib64", "lib"})
    tools::prepend_path(variables, "PKG_CONFIG_PATH", prefix / folder / "pkgconfig");
  if (programs) tools::prepend_path(variables, "PATH", prefix / "bin");
}

recipe::Options backend_settings(const Environment& environment, const std::string& backend,
                                 const fs::path& build_folder) {
  const recipe::Compile& compile = environment.build().compile;
  // By default these backends build in a folder with a random name, which ccache cannot see past.
  if (backend.starts_with("scikit_build_core.build")) return {{"build-dir", {build_folder}}};
  if (!backend.starts_with("mesonpy")) return {};
  // Meson cannot be told that its Python has changed.
  recipe::Options settings{
      {"build-dir", {compile.keep_dir ? build_folder / environment.build().python : build_folder}},
      {"compile-args", {fmt::format("-j{}", environment.request().cores)}}};
  if (!compile.type.empty()) {
    settings["setup-args"] = {"-Dbuildtype=" + build_type(compile.type).meson,
                              fmt::format("-Db_ndebug={}", compile.type != "debug")};
  }
  if (!environment.toolchain().meson_cross_file.empty()) {
    settings["setup-args"].push_back("--cross-file=" +
                                     environment.toolchain().meson_cross_file.string());
  }
  return settings;
}

}  // namespace felloe::environment
