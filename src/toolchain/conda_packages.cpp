#include "toolchain/conda_packages.hpp"

#include <algorithm>

#include "recipe/toolchain_table.hpp"
#include "toolchain/uv_python.hpp"
#include "tools/micromamba.hpp"

namespace felloe::toolchain {

std::string linux_subdir(Arch arch) {
  return tools::conda_subdir(name_of(arch));
}

std::string linux_triple(Arch arch) {
  return name_of(arch) + "-conda-linux-gnu";
}

fs::path sysroot_in(const fs::path& prefix, Arch arch) {
  return prefix / linux_triple(arch) / "sysroot";
}

Series conda_glibc(const Target& target) {
  // Only the tools of this machine come from conda-forge for such a target.
  if (recipe::find_zig_target(target) != nullptr) return {2, 28};
  return std::max(target.oldest_glibc().value_or(Series{2, 28}), Series{2, 17});
}

std::string python_specification(const Interpreter& python) {
  if (python.is_pypy()) return python.name();
  // From 3.13 on, the end of the build string tells a free-threaded Python from the usual one.
  const std::string build = python.version >= Series{3, 13} ? python.abi_tag() : "cpython";
  return fmt::format("python={}.*=*_{}", python.version.text(), build);
}

tools::CondaRequest python_request(const Interpreter& python, const Target& target, Arch arch) {
  return {.purpose = "python" + python.name(),
          .specs = {python_specification(python)},
          .oldest_system = conda_glibc(target).text(),
          .subdir = linux_subdir(arch),
          .title = "Python " + python.name(),
          .queue = tools::CondaQueue::python};
}

std::string python_file_name(const Interpreter& python) {
  return python.is_pypy() ? python.name() : "python" + python.name();
}

fs::path linux_python(tools::Provisioner& provisioner, const Interpreter& python,
                      const Target& target, Arch arch) {
  if (python.is_pypy() && python.version > recipe::toolchain_table().last_conda_pypy)
    return uv_python(provisioner, python, arch, Libc::glibc);
  const fs::path prefix = provisioner.prefix(python_request(python, target, arch));
  return prefix / "bin" / (python.is_pypy() ? python.name() : "python" + python.version.text());
}

fs::path conda_program(tools::Provisioner& provisioner, const std::string& name) {
  return provisioner.prefix({name, {name}}) / "bin" / name;
}

fs::path conda_qemu(tools::Provisioner& provisioner, Arch arch) {
  const std::string name = "qemu-execve-" + name_of(arch);
  return provisioner.prefix({"qemu", {name}, "2.28"}) / "bin" / name;
}

}  // namespace felloe::toolchain
