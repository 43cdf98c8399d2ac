#include "toolchain/elf_cxx_supplement.hpp"

#include <set>

#include "base/embedded.hpp"
#include "base/error.hpp"
#include "base/file.hpp"
#include "base/log.hpp"
#include "base/process.hpp"
#include "binary/elf/symbols.hpp"
#include "linkage/binary.hpp"
#include "toolchain/conda_packages.hpp"

namespace felloe::toolchain {
namespace {

constexpr std::string_view runtime_soname = "libstdc++.so.6";
// The first version of a runtime that constructs the standard streams itself.
constexpr std::string_view constructs_streams = "GLIBCXX_3.4.32";

struct Needs {
  std::set<std::string> symbols;
  Strings versions;
  bool needs_streams = false;
};

// Linking with --gc-sections, as conda-forge does, drops the reference that tells of the need for
// constructed streams. Such a library crashes on an old runtime, though all its versions fit.
bool leaves_streams_to_runtime(const std::vector<elf::Symbol>& symbols) {
  static const Strings streams = split_words(
      "_ZSt3cin _ZSt4cout _ZSt4cerr _ZSt4clog _ZSt4wcin _ZSt5wcout _ZSt5wcerr _ZSt5wclog");
  bool uses_streams = false;
  for (const elf::Symbol& symbol : symbols) {
    if (symbol.name == "_ZNSt8ios_base4InitC1Ev") return false;
    uses_streams |= symbol.version_file == runtime_soname && has(streams, symbol.name);
  }
  return uses_streams;
}

Needs needs_of(const linkage::Binary& binary, const linkage::Policy& policy) {
  const elf::File file(binary.bytes);
  if (!has(file.linking().needed, runtime_soname)) return {};
  Needs needs;
  for (const elf::VersionNeed& need : file.linking().version_needs) {
    for (const elf::NeededVersion& version : need.versions) {
      if (need.file == runtime_soname && !policy.allows_version(version.name) &&
          can_be_supplemented(policy))
        needs.versions.push_back(version.name);
    }
  }
  const std::vector<elf::Symbol> symbols = elf::dynamic_symbols(file);
  for (const elf::Symbol& symbol : symbols) {
    if (has(needs.versions, symbol.version)) needs.symbols.emplace(symbol.name);
  }
  needs.needs_streams =
      !policy.allows_version(constructs_streams) && leaves_streams_to_runtime(symbols);
  return needs;
}

// The libraries may come from a newer GCC than the build's, so the archive is the channel's newest.
fs::path install_newest_archive(tools::Provisioner& provisioner, const linkage::Policy& policy) {
  const std::string subdir = linux_subdir(policy.target().arch);
  return provisioner.prefix({.purpose = "libstdcxx",
                             .specs = {"libstdcxx-devel_" + subdir},
                             .oldest_system = policy.libc_version().text(),
                             .with_dependencies = false});
}

std::string version_script(const std::set<std::string>& symbols, const fs::path& stub) {
  std::string script = "{ global:\n";
  const auto add = [&](std::string_view name) { script += fmt::format("\"{}\";\n", name); };
  for (const std::string& name : symbols) add(name);
  const MappedFile bytes(stub);
  const elf::File file(bytes.view());
  for (const elf::Symbol& symbol : elf::dynamic_symbols(file)) {
    if (symbol.defined && !symbol.absolute) add(symbol.name);
  }
  return script + "local: *; };\n";
}

// `archive` may be empty where there are no symbols.
Exit link(const CxxRuntime& runtime, const std::set<std::string>& symbols, const fs::path& archive,
          const fs::path& file) {
  const TempDir scratch;
  const fs::path stub = runtime.link_folder / runtime_soname;
  write_file(scratch.path() / "supplement.cpp", embedded_file("toolchain/supplement.cpp"));
  write_file(scratch.path() / "exports", version_script(symbols, stub));
  Strings arguments{runtime.tools + "gcc", "-specs=" + runtime.specs.string(),
                    "-L" + runtime.link_folder.string(), "-o", file};
  extend(arguments, split_words("-shared -shared-libgcc -fPIC -O2 -s -fstack-protector-all "
                                "-Wl,--version-script=exports,--gc-sections,--as-needed "
                                "-Wl,-z,defs,-z,relro,-z,now,-z,noexecstack supplement.cpp"));
  for (const std::string& name : symbols) arguments.push_back("-Wl,--require-defined=" + name);
  extend(arguments, {"-Wl,--start-group", stub});
  if (!archive.empty()) arguments.push_back(archive);
  extend(arguments, {"-Wl,--end-group", "-lm", "-lpthread", "-ldl"});
  fs::create_directories(file.parent_path());
  return run_logged({arguments, Variables{{"TMPDIR", scratch.path()}}, scratch.path()});
}

}  // namespace

bool can_be_supplemented(const linkage::Policy& policy) {
  return policy.allows_version("GLIBCXX_3.4.21");
}

bool may_need_supplement(const Installation& installation) {
  return installation.cxx_runtime && !installation.packages.empty() &&
         fs::exists(installation.packages / "lib/libstdc++.so.6");
}

void prepare_supplement(tools::Provisioner& provisioner, const Installation& installation) {
  if (!installation.cxx_runtime || !may_need_supplement(installation)) return;
  const linkage::Policy policy = linkage::policy_for(installation.cxx_runtime->policy);
  if (can_be_supplemented(policy)) install_newest_archive(provisioner, policy);
}

CxxSupplement make_cxx_supplement(tools::Provisioner& provisioner, const CxxRuntime& runtime,
                                  const std::vector<const linkage::Binary*>& binaries,
                                  const fs::path& file) {
  const linkage::Policy policy = linkage::policy_for(runtime.policy);
  CxxSupplement supplement;
  std::set<std::string> symbols;
  for (const linkage::Binary* binary : binaries) {
    Needs needs = within(binary->name(), [&] { return needs_of(*binary, policy); });
    if (needs.versions.empty() && !needs.needs_streams) continue;
    symbols.merge(needs.symbols);
    supplement.companions.push_back({binary, file, needs.versions});
  }
  if (supplement.companions.empty()) return {};

  fs::path archive;
  if (!symbols.empty()) {
    supplement.archive_prefix = install_newest_archive(provisioner, policy);
    archive = make_guarded_archive(provisioner, runtime, supplement.archive_prefix);
  }
  const Exit exit = link(runtime, symbols, archive, file);
  if (exit.ok()) return supplement;
  if (symbols.empty()) fail("making {}: the compiler {}", file.filename(), exit.describe());
  log_line("the newer parts of libstdc++ that these libraries use cannot be supplied");
  return {};
}

}  // namespace felloe::toolchain
