#include "runner/qemu.hpp"

#include "base/file.hpp"
#include "toolchain/conda_packages.hpp"
#include "toolchain/wrappers.hpp"

namespace felloe::runner {

QemuRunner::QemuRunner(tools::Provisioner& provisioner, const environment::Settings& settings)
    : runtime_(install_old_runtime(provisioner, settings)),
      qemu_(toolchain::conda_qemu(provisioner, settings.target.arch)) {}

void QemuRunner::install(tools::Provisioner& provisioner, const environment::Settings& settings) {
  install_old_runtime(provisioner, settings);
  toolchain::conda_qemu(provisioner, settings.target.arch);
}

void QemuRunner::activate(const tools::Venv& venv, Variables&) const {
  const fs::path foreign = venv.folder() / "bin/python-foreign";
  runtime_.write_interpreter(foreign);
  // With -0, Python takes this script for its own program, so its children run under qemu too.
  const std::string command =
      toolchain::quote_words({qemu_, "-L", runtime_.sysroot, "-0", venv.python(), foreign});
  write_file(venv.python(), fmt::format("#!/bin/sh\nexec {} \"$@\"\n", command), 0755);
  const fs::path config = venv.folder() / "pyvenv.cfg";
  write_file(config, replace_all(read_file(config), runtime_.native_python.parent_path().string(),
                                 runtime_.target_python.parent_path().string()));
}

}  // namespace felloe::runner
