#include "toolchain/uv_python.hpp"

#include "base/error.hpp"
#include "base/glob.hpp"
#include "base/log.hpp"
#include "store/cache.hpp"
#include "toolchain/conda_packages.hpp"
#include "tools/network.hpp"

namespace felloe::toolchain {
namespace {

// "cpython-3.13-linux-x86_64-musl"
std::string uv_name(const Interpreter& python, Arch arch, Libc libc) {
  static const std::map<Arch, std::string> own_spellings{{Arch::i686, "x86"},
                                                         {Arch::armv7l, "armv7"},
                                                         {Arch::ppc64le, "powerpc64le"},
                                                         {Arch::riscv64, "riscv64gc"}};
  return fmt::format("{}-{}{}-linux-{}-{}{}", python.is_pypy() ? "pypy" : "cpython",
                     python.version.text(), python.free_threaded ? "+freethreaded" : "",
                     own_spellings.contains(arch) ? own_spellings.at(arch) : name_of(arch),
                     libc == Libc::musl ? "musl" : "gnu", arch == Arch::armv7l ? "eabihf" : "");
}

void download(const fs::path& uv, const std::string& name, const fs::path& folder, bool offline) {
  if (offline) throw Error("there is no " + name, "build once without --offline");
  log_stage("installing " + name);
  const TempDir cache;
  Variables variables = tools::installer_variables();
  variables["UV_CACHE_DIR"] = cache.path().string();
  const CapturedOutput output = run_captured(
      {{uv.string(), "python", "install", "--no-bin", "--install-dir", folder.string(), name},
       variables,
       "/"});
  if (output.exit.ok()) return;
  log_line(trim(output.err));
  throw Error("uv cannot download " + name,
              "`uv python list --all-platforms --all-arches` shows which there are; "
              "UV_PYTHON_DOWNLOADS_JSON_URL names a list of your own");
}

}  // namespace

fs::path uv_python(tools::Provisioner& provisioner, const Interpreter& python, Arch arch,
                   Libc libc) {
  const fs::path uv = conda_program(provisioner, "uv");
  const std::string name = uv_name(python, arch, libc);
  const std::string release = uv.parent_path().parent_path().filename().string();
  const fs::path folder = provisioner.leases().ensure(
      cache_entry("prefixes", fmt::format("{}-{}", name, store::short_key(release))),
      [&](const fs::path& place) { download(uv, name, place, provisioner.offline()); });
  const Strings found = find_matches(folder, "*/bin/" + python_file_name(python));
  if (found.empty()) fail("uv's {} has no bin/{}", name, python_file_name(python));
  return fs::canonical(folder / found.front());
}

}  // namespace felloe::toolchain
