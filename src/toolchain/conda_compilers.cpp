#include "toolchain/conda_compilers.hpp"

#include "sbom/sbom.hpp"
#include "toolchain/build_systems.hpp"
#include "tools/venv.hpp"
#include "wrapper/ccache.hpp"

namespace felloe::toolchain {
namespace {

void add_build_tools(tools::Provisioner& provisioner, const fs::path& ccache,
                     FolderContent& content) {
  const fs::path prefix = provisioner.prefix({"tools", {"cmake", "ninja", "make", "pkg-config"}});
  for (const std::string name : {"cmake", "ctest", "ninja", "make"})
    content.links["tools/" + name] = prefix / "bin" / name;
  content.links["tools/gmake"] = prefix / "bin/make";
  // bin/pkg-config may be a script that adds this prefix's own libraries to the search.
  const fs::path plain = prefix / "bin/pkg-config.bin";
  content.links["tools/pkg-config"] = fs::exists(plain) ? plain : prefix / "bin/pkg-config";
  if (!ccache.empty()) content.links["tools/ccache"] = ccache;
}

}  // namespace

wrapper::Settings CondaCompilers::wrapper_settings(const Request& request,
                                                   const Installation& installation) {
  return {.ccache = installation.ccache,
          .hermetic = true,
          .keep_symbols = request.settings.code.debug_info != recipe::DebugInfo::none,
          .portable = request.settings.target.is_portable()};
}

void CondaCompilers::install(const Request& request, Installation& installation,
                             Variables& variables) {
  Wrappers wrappers = install_compilers(request, installation, variables);
  add_build_tools(request.provisioner, installation.ccache, wrappers.content);
  if (wrappers.cross) {
    wrappers.content.files["meson-cross.ini"] = wrappers.cross->meson_file;
    wrappers.content.files["bin/emulate"] = wrappers.cross->emulator_script;
  }
  installation.wrappers = make_tool_folder(request.provisioner, "wrappers", wrappers.content);
  if (wrappers.cross) meson_cross_file_ = installation.wrappers / "meson-cross.ini";

  tools::prepend_path(variables, "PATH", installation.wrappers / "tools");
  // In a cross build the packages' programs are the target's, and cannot run here.
  if (!installation.packages.empty() && !is_cross())
    tools::prepend_path(variables, "PATH", installation.packages / "bin");
  tools::prepend_path(variables, "PATH", installation.wrappers / "bin");
  // setuptools would take each of these from Python, with that prefix's paths in them.
  variables.insert({{"CC", "gcc"},
                    {"CXX", "g++"},
                    {"AR", "ar"},
                    {"RANLIB", "ranlib"},
                    {"LDSHARED", "gcc -shared"},
                    {"LDCXXSHARED", "g++ -shared"}});
}

void CondaCompilers::configure(const Request& request, const Installation&,
                               Variables& variables) const {
  add_make_variables(request, variables);
  wrapper::leave_ccache_to_wrappers(variables);
}

std::string CondaCompilers::cmake_lines(const Request& request,
                                        const Installation& installation) const {
  std::string text = cmake_set("CMAKE_FIND_USE_CMAKE_SYSTEM_PATH", {"OFF"}) +
                     cmake_set("CMAKE_FIND_USE_PACKAGE_REGISTRY", {"OFF"}) +
                     cmake_set("CMAKE_SYSTEM_IGNORE_PREFIX_PATH", {"/", "/usr", "/usr/local"}) +
                     "set_property(GLOBAL PROPERTY FIND_LIBRARY_USE_LIB64_PATHS TRUE)\n";
  if (is_cross()) {
    text += cross_cmake_lines(request, installation);
    text += cmake_set("CMAKE_CROSSCOMPILING_EMULATOR", {installation.wrappers / "bin/emulate"});
  }
  return text + cmake_keep_symbols(request.settings.code);
}

std::vector<sbom::Package> CondaCompilers::packages(const Installation& installation,
                                                    const JobVariables&) const {
  const Strings names{"gcc_impl_*", "gxx_impl_*",      "gfortran_impl_*", "binutils_impl_*",
                      "sysroot_*",  "cuda-nvcc-tools", "clang",           "zig",
                      "rust",       "rust-std-*"};
  std::vector<sbom::Package> all;
  for (const fs::path& prefix : installation.conda_prefixes) {
    const std::vector<sbom::Package> found = sbom::conda_packages(prefix, names);
    all.insert(all.end(), found.begin(), found.end());
  }
  return all;
}

}  // namespace felloe::toolchain
