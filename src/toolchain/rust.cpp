#include "toolchain/rust.hpp"

#include <algorithm>

#include "base/error.hpp"
#include "base/file.hpp"
#include "base/named_secrets.hpp"
#include "recipe/toolchain_table.hpp"
#include "sbom/sbom.hpp"
#include "store/cache.hpp"
#include "store/sharing.hpp"
#include "toolchain/apple_clang.hpp"
#include "toolchain/cargo_settings.hpp"
#include "toolchain/conda_gcc.hpp"
#include "toolchain/conda_packages.hpp"
#include "tools/venv.hpp"
#include "wheel/version.hpp"

namespace felloe::toolchain {
namespace {

using recipe::CpuLevel;
using recipe::DebugInfo;

constexpr const char* apple_system = "apple-darwin";

// One for each of the target's processors.
Strings rust_triples(const Target& target) {
  Strings triples;
  for (const Arch arch : target.architectures())
    triples.push_back(fmt::format(
        "{}-{}", arch, target.libc == Libc::libsystem ? apple_system : "unknown-linux-gnu"));
  return triples;
}

std::string host_triple() {
  return rust_triples({.arch = host_arch()}).front();
}

bool is_cross(const Target& target) {
  return rust_triples(target) != Strings{host_triple()};
}

std::string with_version(const std::string& package, const std::string& version) {
  return version.empty() ? package : package + "=" + version;
}

Strings standard_libraries(const Target& target, const std::string& version) {
  Strings specs;
  for (const std::string& triple : rust_triples(target))
    specs.push_back(with_version("rust-std-" + triple, version));
  return specs;
}

// The channel has another architecture's standard library for fewer releases than it has the
// compiler, and the two must be of one release. So that library chooses it.
std::string choose_version(const Request& request) {
  const Target& target = request.settings.target;
  const std::string& wanted = request.settings.environment.rust_version;
  if (!is_cross(target)) return wanted;
  const Strings pins = request.provisioner.pin(
      {.purpose = "rust",
       .specs = standard_libraries(target, wanted),
       .with_dependencies = false,
       .title = fmt::format("{} for {}", trim("Rust " + wanted), target.arch_name())});
  std::vector<wheel::Version> versions;
  for (const std::string& pin : pins)
    versions.push_back(wheel::Version::parse(split(pin, "=").at(2)));  // NAME==VERSION=BUILD
  return std::ranges::min(versions).text();
}

// The package `rust` depends on the newest GCC and its sysroot, which must not be used.
fs::path install_rust(const Request& request) {
  const Target& target = request.settings.target;
  const std::string version = choose_version(request);
  Strings specs{with_version("rust", version), "rust-std-" + host_triple(), "libgcc", "libzlib"};
  if (is_cross(target)) extend(specs, standard_libraries(target, version));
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

Flags rustc_flags(const recipe::CodeOptions& code, const Target& target) {
  Flags flags{.first = cpu_flags_of_rust(code.cpu_level.value_or(CpuLevel::baseline))};
  // rustc would bring its own lld, which lacks some of the options that the wrapper adds.
  if (target.libc == Libc::glibc) flags.last = {"-Clink-arg=-fuse-ld=bfd"};
  if (code.debug_info != DebugInfo::none) {
    extend(flags.last,
           {"-Cstrip=none",
            code.debug_info == DebugInfo::full ? "-Cdebuginfo=2" : "-Cdebuginfo=line-tables-only"});
  }
  return flags;
}

std::string linker_variable(const std::string& triple) {
  return fmt::format("CARGO_TARGET_{}_LINKER", to_upper(replace_all(triple, "-", "_")));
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
  if (native.target.libc != Libc::glibc) {
    native.target = {.arch = host_arch()};
    native.environment.compiler = {recipe::CompilerFamily::gcc,
                                   recipe::toolchain_table().default_gcc};
  }
  native.environment.fortran.reset();
  const fs::path gcc = request.provisioner.prefix(choose_gcc(native, {}).request);
  const std::string path_start = gcc / "bin" / (linux_triple(host_arch()) + "-");
  variables[linker_variable(host_triple())] = path_start + "gcc";
  variables["HOST_CC"] = path_start + "gcc";
  variables["HOST_CXX"] = path_start + "g++";
  variables["HOST_AR"] = path_start + "ar";
  variables["PKG_CONFIG_ALLOW_CROSS"] = "1";
  const std::optional<Interpreter>& python = request.settings.python;
  if (!python || python->is_pypy()) return;
  // PyO3 reads the facts of the target's Python from its sysconfig data. It refuses a folder with
  // two such files, as conda-forge's Python has.
  variables["PYO3_CROSS_LIB_DIR"] = cross_python_folder(request);
  if (request.settings.target.libc != Libc::libsystem) return;
  const std::string data =
      fmt::format("_sysconfigdata_{}_darwin_darwin.py", python->free_threaded ? "t" : "");
  write_file(cross_python_folder(request) / data,
             read_file(macos_python(request) / "lib" / python_file_name(*python) / data));
}

}  // namespace

fs::path cargo_home_in(const fs::path& work) {
  return work / "tmp/cargo-home";
}

Strings Rust::conda_specifications(const Settings& settings) const {
  Strings specs{with_version("rust", settings.environment.rust_version)};
  extend(specs, standard_libraries(settings.target, ""));
  return specs;
}

void Rust::install(const Request& request, Installation& installation, Variables& variables) {
  const recipe::CodeOptions& code = request.settings.code;
  const Target& target = request.settings.target;
  const Strings triples = rust_triples(target);
  const fs::path prefix = install_rust(request);
  installation.conda_prefixes.push_back(prefix);

  FolderContent content;
  content.files["wrap-rustc"] = compiler_wrapper(
      {}, rustc_flags(code, target),
      {.driver = wrapper::Driver::rustc, .portable = request.settings.target.is_portable()});
  for (const std::string name : {"cargo", "rustc", "rustdoc", "rustfmt"})
    content.links["bin/" + name] = prefix / "bin" / name;
  const fs::path tools = make_tool_folder(request.provisioner, "cargo", content);
  tools::prepend_path(variables, "PATH", tools / "bin");
  variables["RUSTC_WRAPPER"] = tools / "wrap-rustc";
  for (const std::string& triple : triples)
    variables[linker_variable(triple)] = installation.wrappers / "bin/gcc";

  make_cargo_home(request, variables);
  choose_build_folder(request, prefix, variables);
  // With a named target, the CPU level's flags stay away from the code that runs during the build.
  // A universal wheel has two targets, which the backend names in turn.
  if ((is_cross(target) || code.cpu_level) && !target.is_universal)
    variables["CARGO_BUILD_TARGET"] = triples.back();
  if (is_cross(target)) add_cross_variables(request, variables);
  Strings for_maturin;
  if (target.is_universal) for_maturin.emplace_back("--target universal2-apple-darwin");
  if (code.type == recipe::BuildType::debug) {
    for_maturin.emplace_back("--profile dev");
    variables["SETUPTOOLS_RUST_CARGO_PROFILE"] = "dev";
  }
  if (!for_maturin.empty()) variables["MATURIN_PEP517_ARGS"] = join(for_maturin, " ");
}

}  // namespace felloe::toolchain
