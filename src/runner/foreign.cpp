#include "runner/foreign.hpp"

#include "base/hash.hpp"
#include "base/log.hpp"
#include "linkage/elf/system.hpp"
#include "runner/build_compilers.hpp"
#include "toolchain/conda_packages.hpp"
#include "toolchain/uv_python.hpp"
#include "toolchain/wrappers.hpp"

namespace felloe::runner {
namespace {

struct DebianNames {
  std::string architecture, qemu;
};

DebianNames debian_names(Arch arch) {
  static const std::map<Arch, DebianNames> names{{Arch::x86_64, {"amd64", "x86_64"}},
                                                 {Arch::i686, {"i386", "i386"}},
                                                 {Arch::aarch64, {"arm64", "aarch64"}},
                                                 {Arch::armv7l, {"armhf", "arm"}},
                                                 {Arch::ppc64le, {"ppc64el", "ppc64le"}}};
  return names.contains(arch) ? names.at(arch) : DebianNames{name_of(arch), name_of(arch)};
}

// On 32-bit Arm, glibc's Pythons also need GCC's library, which Debian packs apart.
bool is_whole_runtime(const fs::path& loader, const Target& target) {
  if (!fs::is_regular_file(loader)) return false;
  return target.arch != Arch::armv7l || target.libc == Libc::musl ||
         fs::exists(fs::canonical(loader).parent_path() / "libgcc_s.so.1");
}

// The kernel's rule that hands programs like `sample` to qemu. It compares the word size, the byte
// order and the processor.
std::string binfmt_rule(const fs::path& sample, const fs::path& qemu) {
  constexpr std::size_t header_size = 20, identity_end = 6, machine_start = 18;
  const MappedFile file(sample);
  std::string magic;
  std::string mask;
  for (std::size_t at = 0; at < header_size; ++at) {
    const bool counts = at < identity_end || at >= machine_start;
    magic += counts ? "\\x" + to_hex(file.view().sub(at, 1)) : "\\x00";
    mask += counts ? "\\xff" : "\\x00";
  }
  return fmt::format("|felloe|M||{}|{}|{}|F", magic, mask, qemu);
}

// The start of a command under which the target's programs can start each other. Since Linux 6.7 a
// user namespace may have such rules of its own, which the rest of the machine does not see.
// Nothing where that is not allowed.
Strings with_own_binfmt(const std::string& rule, const fs::path& mount_point) {
  fs::create_directories(mount_point);
  const std::string script =
      R"(mount -t binfmt_misc none "$1" && printf %s "$2" >"$1/register" && shift 2 && exec "$@")";
  const std::string user(trim(capture({{"id", "-u"}})));
  const std::string group(trim(capture({{"id", "-g"}})));
  Strings start{"unshare",
                "--map-root-user",
                "--mount",
                "sh",
                "-c",
                script,
                "sh",
                mount_point.string(),
                rule,
                "unshare",
                "--map-user=" + user,
                "--map-group=" + group};
  Command trial{start};
  trial.arguments.emplace_back("true");
  if (find_program("unshare") && run_captured(trial).exit.ok()) return start;
  log_line(
      "this machine allows no binfmt_misc in a user namespace, so a test can start only Python");
  return {};
}

}  // namespace

std::optional<fs::path> find_loader(const Target& target) {
  Strings roots = split(variable("FELLOE_SYSROOT_PATH").value_or(""), ":");
  roots.emplace_back("/");
  const std::string cross = replace_all(linkage::multiarch(target), "i386", "i686");
  for (const fs::path root : roots) {
    for (const std::string& folder :
         {"usr/" + cross + "/lib", std::string("lib"), std::string("lib64"), std::string("usr/lib"),
          std::string("usr/lib64")}) {
      const fs::path loader = root / folder / linkage::loader_name(target);
      if (root.is_absolute() && is_whole_runtime(loader, target)) return loader;
    }
  }
  return std::nullopt;
}

bool needs_qemu(Arch arch) {
  return arch != host_arch() && !(arch == Arch::i686 && host_arch() == Arch::x86_64);
}

std::optional<fs::path> find_qemu(Arch arch) {
  const std::string name = "qemu-" + debian_names(arch).qemu;
  const auto with_no_libraries = find_program(name + "-static");
  return with_no_libraries ? with_no_libraries : find_program(name);
}

Strings debian_packages_for(const Target& target, const Machine& machine) {
  const std::string architecture = debian_names(target.arch).architecture;
  Strings packages;
  if (machine.loader.empty() && target.libc == Libc::musl)
    packages.push_back(target.arch == host_arch() ? "musl" : "musl:" + architecture);
  if (machine.loader.empty() && target.libc != Libc::musl)
    packages.push_back(fmt::format("libgcc-s1-{}-cross", architecture));
  if (machine.emulator.empty() && needs_qemu(target.arch)) packages.emplace_back("qemu-user");
  return packages;
}

fs::path ForeignRunner::install(tools::Provisioner& provisioner,
                                const environment::Settings& settings) {
  return toolchain::uv_python(provisioner, python_of(settings), settings.target.arch,
                              settings.target.libc);
}

ForeignRunner::ForeignRunner(const environment::Environment& environment)
    : environment_(environment) {
  const environment::Settings& settings = environment.settings();
  const Target& target = settings.target;
  tools::Provisioner& provisioner = environment.request().provisioner;
  runtime_.target_python = install(provisioner, settings);
  runtime_.loader = find_loader(target).value_or("");
  runtime_.sysroot = runtime_.loader.parent_path().parent_path();
  const fs::path prefix = runtime_.target_python.parent_path().parent_path();
  runtime_.library_folders = {fs::canonical(runtime_.loader).parent_path(), prefix / "bin",
                              prefix / "lib"};
  if (needs_qemu(target.arch)) qemu_ = find_qemu(target.arch).value_or("");
  // uv tells musl by the loader of Python's program, which under qemu is a script.
  if (!qemu_.empty() && target.libc == Libc::musl) {
    runtime_.native_python =
        toolchain::linux_python(provisioner, python_of(settings), target, host_arch());
    runtime_.install_arguments = {"--python-platform",
                                  name_of(target.arch) + "-unknown-linux-musl"};
  }
  // Python finds its library from the place of its program.
  const fs::path own_prefix = environment.request().work / "foreign-python";
  launcher_ = own_prefix / "bin" / runtime_.target_python.filename();
  fs::create_directories(launcher_.parent_path());
  for (const char* folder : {"lib", "include"})
    fs::create_directory_symlink(prefix / folder, own_prefix / folder);
  write_launcher();
}

void ForeignRunner::write_launcher() const {
  if (qemu_.empty()) {
    runtime_.write_interpreter(launcher_);
    return;
  }
  const fs::path program = launcher_.parent_path() / "foreign";
  runtime_.write_interpreter(program);
  const Strings outside =
      with_own_binfmt(binfmt_rule(program, qemu_), environment_.request().work / "binfmt");
  // With -0, Python takes this script for its own program, so its children run under qemu too.
  const std::string start = fmt::format("{} -0 \"$0\" {} \"$@\"", shell_quote(qemu_.string()),
                                        shell_quote(program.string()));
  write_file(
      launcher_,
      fmt::format("#!/bin/sh\nif [ -n \"$FELLOE_UNDER_QEMU\" ]; then exec {0}; fi\n"
                  "export FELLOE_UNDER_QEMU=1 QEMU_LD_PREFIX={1}\nexec {2} {0}\n",
                  start, shell_quote(runtime_.sysroot.string()), toolchain::quote_words(outside)),
      0755);
}

fs::path ForeignRunner::base_python() const {
  return runtime_.native_python.empty() ? launcher_ : runtime_.native_python;
}

tools::Venv ForeignRunner::for_compiling(const tools::Venv& venv) const {
  return runtime_.native_python.empty() ? with_build_compilers(environment_, venv) : venv;
}

void ForeignRunner::activate(const tools::Venv& venv, Variables&) const {
  if (runtime_.native_python.empty()) return;
  fs::remove(venv.python());
  fs::create_symlink(launcher_, venv.python());
  const fs::path config = venv.folder() / "pyvenv.cfg";
  write_file(config, replace_all(read_file(config), runtime_.native_python.parent_path().string(),
                                 launcher_.parent_path().string()));
}

}  // namespace felloe::runner
