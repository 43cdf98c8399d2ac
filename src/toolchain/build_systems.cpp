#include "toolchain/build_systems.hpp"

#include "base/error.hpp"
#include "recipe/project_facts.hpp"
#include "tools/venv.hpp"

namespace felloe::toolchain {
namespace {

using recipe::BuildType;
using recipe::DebugInfo;

struct BuildTypeNames {
  std::string cmake, meson, flags;
};

BuildTypeNames names_for(const recipe::CodeOptions& code) {
  switch (code.type.value_or(BuildType::release)) {
    case BuildType::release:
      return {"Release", "release", "-O2 -DNDEBUG"};
    case BuildType::debug:
      return {"Debug", "debug", "-O0 -g"};
    case BuildType::relwithdebinfo:
      return {"RelWithDebInfo", "debugoptimized", "-O2 -g -DNDEBUG"};
    case BuildType::minsizerel:
      return {"MinSizeRel", "minsize", "-Os -DNDEBUG"};
  }
  fail("there are no flags for this build type");
}

enum class Backend { scikit_build, meson, other };

Backend backend_named(const std::string& module) {
  if (module.starts_with("scikit_build_core.build")) return Backend::scikit_build;
  if (module.starts_with("mesonpy")) return Backend::meson;
  return Backend::other;
}

recipe::Options meson_settings(const Request& request, const BackendFolders& folders) {
  const recipe::CodeOptions& code = request.settings.code;
  // Meson cannot be told that its Python has changed, so each Python gets its own folder.
  const fs::path folder =
      folders.is_kept ? folders.build / python_of(request.settings).name() : folders.build;
  recipe::Options settings{{"build-dir", {folder}},
                           {"compile-args", {fmt::format("-j{}", request.compiles)}}};
  if (code.type) {
    settings["setup-args"] = {"-Dbuildtype=" + names_for(code).meson,
                              fmt::format("-Db_ndebug={}", code.type != BuildType::debug)};
  }
  if (!folders.meson_cross_file.empty())
    settings["setup-args"].push_back("--cross-file=" + folders.meson_cross_file.string());
  return settings;
}

}  // namespace

void add_code_variables(const recipe::CodeOptions& code, Variables& variables) {
  variables["CMAKE_BUILD_TYPE"] = names_for(code).cmake;
  if (code.type) variables["SKBUILD_CMAKE_BUILD_TYPE"] = names_for(code).cmake;
  if (code.type == BuildType::debug) variables["DEBUG"] = "1";
  if (code.type == BuildType::relwithdebinfo) variables["REL_WITH_DEB_INFO"] = "1";
  if (code.cxx11_abi) variables["_GLIBCXX_USE_CXX11_ABI"] = *code.cxx11_abi ? "1" : "0";
  if (code.debug_info != DebugInfo::none) variables["SKBUILD_INSTALL_STRIP"] = "false";
  // CMake 4 refuses projects that ask for no more than CMake 3.4.
  variables.emplace("CMAKE_POLICY_VERSION_MINIMUM", "3.5");
}

void add_make_variables(const Request& request, Variables& variables) {
  variables.emplace("MAKEFLAGS", fmt::format("-j{}", request.compiles));
  // scikit-build-core and meson-python choose their own optimisation. setuptools takes its flags
  // from Python, where they differ between versions and so would defeat ccache.
  if (request.builds_wheel &&
      backend_named(recipe::read_build_system(request.project).backend) != Backend::other)
    return;
  const std::string flags = names_for(request.settings.code).flags +
                            (request.builds_wheel ? " -fno-strict-overflow" : " -fPIC");
  for (const char* name : {"CFLAGS", "CXXFLAGS"})
    variables[name] = trim(flags + " " + variables[name]);
}

void add_prefix(Variables& variables, const fs::path& prefix) {
  tools::prepend_path(variables, "CMAKE_PREFIX_PATH", prefix);
  for (const char* folder : {"share", "lib64", "lib"})
    tools::prepend_path(variables, "PKG_CONFIG_PATH", prefix / folder / "pkgconfig");
}

std::string cmake_set(std::string_view name, const Strings& values) {
  return fmt::format("set({} [==[{}]==])\n", name, join(values, ";"));
}

std::string cmake_set_cached(std::string_view name, const Strings& values) {
  return fmt::format("set({} [==[{}]==] CACHE STRING \"\")\n", name, join(values, ";"));
}

std::string common_cmake_lines(const recipe::CodeOptions& code) {
  std::string text = cmake_set("CMAKE_BUILD_RPATH_USE_ORIGIN", {"ON"});
  if (code.hardening) text += cmake_set_cached("CMAKE_POSITION_INDEPENDENT_CODE", {"ON"});
  return text;
}

std::string cmake_keep_symbols(const recipe::CodeOptions& code) {
  if (code.debug_info == DebugInfo::none) return "";
  return cmake_set_cached("CMAKE_STRIP", {"true"});
}

recipe::Options backend_settings(const Request& request, const std::string& backend,
                                 const BackendFolders& folders) {
  // By default these backends build in a folder with a random name, which ccache cannot see past.
  switch (backend_named(backend)) {
    case Backend::scikit_build:
      return {{"build-dir", {folders.build}}};
    case Backend::meson:
      return meson_settings(request, folders);
    case Backend::other:
      break;
  }
  return {};
}

}  // namespace felloe::toolchain
