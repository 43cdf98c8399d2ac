#include "toolchain/apple_clang.hpp"

#include "base/error.hpp"
#include "base/glob.hpp"
#include "linkage/macho/format.hpp"
#include "recipe/project_facts.hpp"
#include "recipe/toolchain_table.hpp"
#include "store/signature.hpp"
#include "toolchain/build_systems.hpp"
#include "toolchain/conda_packages.hpp"
#include "toolchain/cross_python.hpp"
#include "toolchain/llvm_cross.hpp"
#include "toolchain/macho_sdk.hpp"

namespace felloe::toolchain {
namespace {

std::string oldest_macos(const Target& target) {
  return target.oldest.value_or(Series{}).text();
}

// As Apple spells them.
Strings architecture_names(const Target& target) {
  Strings names;
  for (const Arch arch : target.architectures())
    names.push_back(Target{.os = target.os, .arch = arch}.arch_name());
  return names;
}

Strings architecture_flags(const Target& target) {
  Strings flags;
  for (const std::string& name : architecture_names(target)) extend(flags, {"-arch", name});
  return flags;
}

// The release of the kernel, by which CMake and some projects tell the version.
std::string darwin_release(const Target& target) {
  const Series macos = target.oldest.value_or(Series{});
  if (macos.major == 10) return fmt::format("{}.0.0", macos.minor + 4);
  return fmt::format("{}.0.0", macos.major >= 26 ? macos.major - 1 : macos.major + 9);
}

fs::path users_sdk(const Request& request) {
  fs::path sdk = (request.recipe_folder / request.settings.environment.sdk).lexically_normal();
  if (!fs::exists(sdk / "usr/lib/libSystem.tbd")) {
    throw Error(fmt::format("environment.sdk: {} has no usr/lib/libSystem.tbd", sdk),
                "name a folder such as MacOSX.sdk, or leave the key out");
  }
  return sdk;
}

// Code that asks which macOS or which CPU it runs on calls into this.
fs::path compiler_runtime(tools::Provisioner& provisioner) {
  const fs::path prefix =
      provisioner.prefix({.purpose = "compiler-rt",
                          .specs = {recipe::toolchain_table().macos_compiler_rt},
                          .with_dependencies = false});
  const Strings found = find_matches(prefix, "lib/clang/*/lib/darwin/libclang_rt.osx.a");
  if (found.empty()) fail("{} has no libclang_rt.osx.a", prefix);
  return prefix / found.front();
}

void install_packages(const Request& request, Installation& installation, Variables& variables) {
  const Settings& settings = request.settings;
  if (settings.environment.packages.empty()) return;
  std::vector<fs::path> prefixes;
  for (const Arch arch : settings.target.architectures()) {
    prefixes.push_back(request.provisioner.prefix(
        macos_request("packages", settings.environment.packages, settings.target, arch)));
  }
  installation.packages = settings.target.is_universal
                              ? make_universal_prefix(request.provisioner, prefixes[1], prefixes[0])
                              : prefixes[0];
  installation.conda_prefixes.push_back(installation.packages);
  if (fs::exists(installation.packages / "include"))
    installation.include_folders.push_back(installation.packages / "include");
  if (fs::exists(installation.packages / "lib"))
    installation.library_folders.push_back(installation.packages / "lib");
  add_prefix(variables, installation.packages);
}

fs::path python_headers(const Request& request) {
  const Interpreter& python = python_of(request.settings);
  if (python.is_pypy()) return portable_python_headers(request);
  return macos_python(request) / "include" / python_file_name(python);
}

Flags code_flags(const recipe::CodeOptions& code) {
  Flags flags{.first = cpu_flags(code), .optimisation = optimisation_flags(code)};
  if (code.hardening) {
    flags.first.emplace_back("-fstack-protector-strong");
    extend(flags.first, fortify_flags(code));
  }
  extend(flags.first, debug_flags(code));
  flags.first.push_back(cache_map_flag());
  return flags;
}

void add_linking(const Request& request, const Installation& installation, const fs::path& sdk,
                 Flags& flags) {
  // conda-forge's packages bring a libc++ of their own, which must not replace the system's.
  const FolderContent system_cxx{.links = {{"libc++.tbd", (sdk / "usr/lib/libc++.tbd").string()}}};
  // The padding leaves the repair room for longer paths. The times and the folder of the object
  // files would otherwise be part of the binary's UUID.
  flags.link_first = {"-fuse-ld=lld", "-Wl,-headerpad_max_install_names,-reproducible",
                      "-L" + make_tool_folder(request.provisioner, "libcxx", system_cxx).string()};
  flags.before_work_folder = {"-Xlinker", "-oso_prefix", "-Xlinker"};
  for (const fs::path& folder : installation.library_folders)
    flags.link_last.push_back("-L" + folder.string());
  flags.link_last.push_back("-Wl," + compiler_runtime(request.provisioner).string());
}

std::string meson_cross_text(const Target& target) {
  return fmt::format(
      "[binaries]\nc = 'clang'\ncpp = 'clang++'\nobjc = 'clang'\nobjcpp = 'clang++'\nar = 'ar'\n"
      "strip = 'strip'\npkg-config = 'pkg-config'\ncmake = 'cmake'\n"
      "[properties]\nneeds_exe_wrapper = true\n[host_machine]\nsystem = 'darwin'\n"
      "subsystem = 'macos'\nkernel = 'xnu'\ncpu_family = '{0}'\ncpu = '{0}'\nendian = 'little'\n",
      target.arch);
}

void add_variables(const Request& request, const fs::path& sdk, Variables& variables) {
  const Target& target = request.settings.target;
  const std::string module = " -bundle -undefined dynamic_lookup";
  variables.insert({{"CC", "clang"},
                    {"CXX", "clang++"},
                    {"LDSHARED", "clang" + module},
                    {"LDCXXSHARED", "clang++" + module},
                    {"SDKROOT", sdk.string()},
                    {"MACOSX_DEPLOYMENT_TARGET", oldest_macos(target)},
                    {"CMAKE_PREFIX_PATH", (sdk / "usr").string()},
                    {"PKG_CONFIG_LIBDIR", (sdk / "usr/lib/pkgconfig").string()}});
  add_autoconf_variables(fmt::format("{}-apple-darwin{}", target.arch, darwin_release(target)),
                         variables);
}

}  // namespace

fs::path macos_python(const Request& request) {
  const Interpreter& python = python_of(request.settings);
  // Only its headers and the names of its functions are used, which suit any macOS.
  tools::CondaRequest wanted =
      macos_request("macpython" + python.name(), {python_specification(python)},
                    {.oldest = Series{11, 0}}, request.settings.target.arch);
  wanted.with_dependencies = false;
  wanted.title = "Python " + python.name();
  return request.provisioner.prefix(wanted);
}

Strings AppleClang::conda_specifications(const Settings& settings) const {
  Strings specs = llvm_request(settings).specs;
  if (settings.environment.sdk.empty()) extend(specs, zig_request().specs);
  extend(specs, settings.environment.packages);
  return specs;
}

AppleClang::Wrappers AppleClang::install_compilers(const Request& request,
                                                   Installation& installation,
                                                   Variables& variables) {
  const Settings& settings = request.settings;
  const Target& target = settings.target;
  const fs::path llvm = request.provisioner.prefix(llvm_request(settings));
  installation.conda_prefixes.push_back(llvm);
  is_users_sdk_ = !settings.environment.sdk.empty();
  sdk_ = is_users_sdk_ ? users_sdk(request) : make_open_sdk(request.provisioner, target);
  install_arguments_ = {"--python-platform", fmt::format("{}-apple-darwin", target.arch)};
  add_variables(request, sdk_, variables);
  install_packages(request, installation, variables);

  FolderContent content;
  for (const Language language : {Language::c, Language::cxx}) {
    Flags flags = code_flags(settings.code);
    // These headers go first, since a backend may name those of the Python that it runs on.
    if (settings.python) flags.first.push_back("-I" + python_headers(request).string());
    if (language == Language::cxx)
      extend(flags.first, {"-stdlib++-isystem", (sdk_ / "usr/include/c++/v1").string()});
    for (const fs::path& folder : installation.include_folders)
      extend(flags.last, {"-isystem", folder.string()});
    add_linking(request, installation, sdk_, flags);
    if (target.is_universal) flags.architectures = architecture_flags(target);
    add_clang_target({fmt::format("--target={}-apple-darwin", architecture_names(target).back()),
                      "-mmacosx-version-min=" + oldest_macos(target), "-isysroot", sdk_.string()},
                     language, flags);
    content.files[language == Language::c ? "bin/clang" : "bin/clang++"] =
        compiler_wrapper(llvm / "bin/clang", flags, wrapper_settings(request, installation));
  }
  add_llvm_links(llvm, content);
  for (const auto& [name, program] : Variables{{"install_name_tool", "llvm-install-name-tool"},
                                               {"otool", "llvm-otool"},
                                               {"lipo", "llvm-lipo"},
                                               {"dsymutil", "dsymutil"},
                                               {"ld", "ld64.lld"}}) {
    content.links["bin/" + name] = llvm / "bin" / program;
  }
  // Only an ELF file or a script runs here.
  const std::string is_foreign =
      R"sh([ -f "$1" ] && ! cmp -s -n 4 "$1" /bin/sh && [ "$(head -c 2 "$1")" != '#!' ])sh";
  return {content, Cross{meson_cross_text(target), refusing_emulator(is_foreign, target)}};
}

std::string AppleClang::cross_cmake_lines(const Request& request, const Installation&) const {
  const Target& target = request.settings.target;
  return cmake_set("CMAKE_SYSTEM_NAME", {"Darwin"}) +
         cmake_set("CMAKE_SYSTEM_VERSION", {darwin_release(target)}) +
         cmake_set("CMAKE_SYSTEM_PROCESSOR", {architecture_names(target).back()}) +
         cmake_set_cached("CMAKE_OSX_SYSROOT", {sdk_.string()}) +
         cmake_set_cached("CMAKE_OSX_ARCHITECTURES", architecture_names(target)) +
         cmake_set_cached("CMAKE_OSX_DEPLOYMENT_TARGET", {oldest_macos(target)});
}

void AppleClang::describe_target_python(const Request& request, Variables& variables) const {
  const Target& target = request.settings.target;
  const TargetMachine machine{
      .suffix_platform = "darwin",
      .platform = fmt::format("macosx-{}-{}", oldest_macos(target), target.arch_name()),
      .system = "Darwin",
      .machine = architecture_names(target).back(),
      .release = darwin_release(target),
      .macos = oldest_macos(target)};
  describe_cross_python(request, machine, python_headers(request), variables);
  // meson-python refuses two architectures here. The wrapper adds them in any case.
  if (!recipe::read_build_system(request.project).backend.starts_with("mesonpy"))
    variables.emplace("ARCHFLAGS", join(architecture_flags(target), " "));
}

void AppleClang::adapt_requirements(const Request&, const tools::Venv& venv) const {
  make_numpy_headers_portable(venv);
}

std::optional<Strings> AppleClang::python_exports(const Request& request) const {
  const Interpreter& python = python_of(request.settings);
  if (python.is_pypy()) return std::nullopt;
  const MappedFile program(macos_python(request) / "bin" / ("python" + python.version.text()));
  return linkage::macho_format().read_exports(program.view());
}

Variables AppleClang::fingerprint() const {
  if (!is_users_sdk_) return {};
  return {{"the macOS SDK", store::signature_of(sdk_)}};
}

}  // namespace felloe::toolchain
