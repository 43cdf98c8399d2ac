#include "toolchain/rust.hpp"

#include "base/error.hpp"
#include "base/file.hpp"
#include "base/named_secrets.hpp"
#include "sbom/sbom.hpp"
#include "store/cache.hpp"
#include "store/sharing.hpp"
#include "toolchain/cargo_settings.hpp"
#include "toolchain/conda_gcc.hpp"
#include "toolchain/conda_packages.hpp"
#include "tools/venv.hpp"
#include "wheel/version.hpp"

namespace felloe::toolchain {
namespace {

using recipe::CpuLevel;
using recipe::DebugInfo;

std::string rust_triple(Arch arch) {
  return name_of(arch) + "-unknown-linux-gnu";
}

std::string standard_library(Arch arch) {
  return "rust-std-" + rust_triple(arch);
}

std::string with_version(const std::string& package, const std::string& version) {
  return version.empty() ? package : package + "=" + version;
}

// The channel has another architecture's standard library for fewer releases than it has the
// compiler, and the two must be of one release. So that library chooses it.
std::string choose_version(const Request& request) {
  const Arch arch = request.settings.target.arch;
  const std::string& wanted = request.settings.environment.rust_version;
  if (arch == host_arch()) return wanted;
  const Strings pins =
      request.provisioner.pin({.purpose = "rust",
                               .specs = {with_version(standard_library(arch), wanted)},
                               .with_dependencies = false,
                               .title = fmt::format("{} for {}", trim("Rust " + wanted), arch)});
  return split(pins.at(0), "=").at(2);  // NAME==VERSION=BUILD
}

// The package `rust` depends on the newest GCC and its sysroot, which must not be used.
fs::path install_rust(const Request& request) {
  const Arch arch = request.settings.target.arch;
  const std::string version = choose_version(request);
  Strings specs{with_version("rust", version), standard_library(host_arch()), "libgcc", "libzlib"};
  if (arch != host_arch()) specs.push_back(with_version(standard_library(arch), version));
  return request.provisioner.prefix({.purpose = "rust",
                                     .specs = specs,
                                     .with_dependencies = false,
                                     .title = std::string(trim("Rust " + version))});
}

Strings cpu_flags_of_rust(CpuLevel level) {
  switch (level) {
    case CpuLevel::baseline:
      return {};
    case CpuLevel::sse3:
      return {"-Ctarget-feature=+sse3"};
    case CpuLevel::avx:
      return {"-Ctarget-cpu=x86-64-v2", "-Ctarget-feature=+avx"};
    case CpuLevel::v2:
    case CpuLevel::v3:
    case CpuLevel::v4:
      return {"-Ctarget-cpu=" + name_of(level)};
  }
  fail("there are no flags for this CPU level");
}

Flags rustc_flags(const recipe::CodeOptions& code) {
  // rustc would bring its own lld, which lacks some of the options that the wrapper adds.
  Flags flags{.first = cpu_flags_of_rust(code.cpu_level.value_or(CpuLevel::baseline)),
              .last = {"-Clink-arg=-fuse-ld=bfd"}};
  if (code.debug_info != DebugInfo::none) {
    extend(flags.last,
           {"-Cstrip=none",
            code.debug_info == DebugInfo::full ? "-Cdebuginfo=2" : "-Cdebuginfo=line-tables-only"});
  }
  return flags;
}

std::string linker_variable(Arch arch) {
  return fmt::format("CARGO_TARGET_{}_LINKER", to_upper(replace_all(rust_triple(arch), "-", "_")));
}

// Jobs share what cargo downloads, and its locks on that. Each unpacks the crates anew, since a
// build script may write to its own folder.
void make_cargo_home(const Request& request, Variables& variables) {
  const fs::path shared = store::personal_entry("downloads", "cargo");
  request.provisioner.leases().hold(shared);
  const fs::path home = cargo_home_in(request.work);
  remove_tree(home);
  for (const char* folder : {"registry/index", "registry/cache", "git/db"}) {
    fs::create_directories(shared / folder);
    fs::create_directories((home / folder).parent_path());
    fs::create_symlink(shared / folder, home / folder);
  }
  for (const char* lock : {".package-cache", ".package-cache-mutate"})
    fs::create_symlink(shared / lock, home / lock);

  const CargoSettings settings = read_cargo_settings(current_variables());
  add_logins(settings.sources);
  write_file(home / "config.toml", settings.sources, 0600);
  for (const auto& [name, value] : settings.variables) {
    if (glob_match(cargo_token_variables, name)) add_named_secret(name, value);
    add_logins(value);
    variables[name] = value;
  }
  variables["CARGO_HOME"] = home;
  // Confined commands may write to these: the downloads, and the area of the compiled crates.
  for (const fs::path& folder : {shared, cache_root() / "ccache"})
    tools::prepend_path(variables, "FELLOE_CARGO_CACHES", folder);
  variables["CARGO_CACHE_AUTO_CLEAN_FREQUENCY"] = "never";
  if (request.provisioner.offline()) variables["CARGO_NET_OFFLINE"] = "true";
}

// cargo goes by the times of files, so it must never find the objects of an earlier build. Where it
// can keep those apart, its results stay in `target`, in which a project's own script may look.
void choose_build_folder(const Request& request, const fs::path& prefix, Variables& variables) {
  const auto version = wheel::Version::parse(sbom::conda_packages(prefix, {"rust"}).at(0).version);
  const bool keeps_apart = wheel::SpecifierSet::parse(">=1.91").contains(version);
  variables[keeps_apart ? "CARGO_BUILD_BUILD_DIR" : "CARGO_TARGET_DIR"] =
      request.work / "tmp/cargo-build";
  variables["CARGO_INCREMENTAL"] = "0";
}

// Build scripts and macros run on this machine, and need its compilers.
void add_cross_variables(const Request& request, Variables& variables) {
  Settings native = request.settings;
  native.target.arch = host_arch();
  native.environment.fortran.reset();
  const fs::path gcc = request.provisioner.prefix(choose_gcc(native, {}).request);
  const std::string path_start = gcc / "bin" / (linux_triple(host_arch()) + "-");
  variables[linker_variable(host_arch())] = path_start + "gcc";
  variables["HOST_CC"] = path_start + "gcc";
  variables["HOST_CXX"] = path_start + "g++";
  variables["HOST_AR"] = path_start + "ar";
  variables["PKG_CONFIG_ALLOW_CROSS"] = "1";
  if (request.settings.python) variables["PYO3_CROSS_LIB_DIR"] = cross_python_folder(request);
}

}  // namespace

fs::path cargo_home_in(const fs::path& work) {
  return work / "tmp/cargo-home";
}

Strings Rust::conda_specifications(const Settings& settings) const {
  return {with_version("rust", settings.environment.rust_version),
          standard_library(settings.target.arch)};
}

void Rust::install(const Request& request, Installation& installation, Variables& variables) {
  const recipe::CodeOptions& code = request.settings.code;
  const Arch arch = request.settings.target.arch;
  const fs::path prefix = install_rust(request);
  installation.conda_prefixes.push_back(prefix);

  FolderContent content;
  content.files["wrap-rustc"] = compiler_wrapper(
      {}, rustc_flags(code),
      {.driver = wrapper::Driver::rustc, .portable = request.settings.target.is_portable()});
  for (const std::string name : {"cargo", "rustc", "rustdoc", "rustfmt"})
    content.links["bin/" + name] = prefix / "bin" / name;
  const fs::path tools = make_tool_folder(request.provisioner, "cargo", content);
  tools::prepend_path(variables, "PATH", tools / "bin");
  variables["RUSTC_WRAPPER"] = tools / "wrap-rustc";
  variables[linker_variable(arch)] = installation.wrappers / "bin/gcc";

  make_cargo_home(request, variables);
  choose_build_folder(request, prefix, variables);
  // With a named target, the CPU level's flags stay away from the code that runs during the build.
  if (arch != host_arch() || code.cpu_level) variables["CARGO_BUILD_TARGET"] = rust_triple(arch);
  if (arch != host_arch()) add_cross_variables(request, variables);
  if (code.type == recipe::BuildType::debug) {
    variables["MATURIN_PEP517_ARGS"] = "--profile dev";
    variables["SETUPTOOLS_RUST_CARGO_PROFILE"] = "dev";
  }
}

}  // namespace felloe::toolchain
