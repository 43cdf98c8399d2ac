#include "runner/old_runtime.hpp"

#include "base/data_file.hpp"
#include "base/file.hpp"
#include "binary/elf/editor.hpp"
#include "linkage/elf/system.hpp"
#include "toolchain/conda_packages.hpp"

namespace felloe::runner {
namespace {

const Json& runtime_table() {
  static const Json table = read_data_file("runtimes.toml");
  return table;
}

const Json& runtime_row(const Target& target) {
  const Json::Array& rows = runtime_table().at("runtime").elements();
  for (const Json& row : rows) {
    if (row.at("glibc").get<Series>() >= toolchain::conda_glibc(target)) return row;
  }
  return rows.back();
}

Series glibc_for(const Target& target) {
  return runtime_row(target).at("glibc").get<Series>();
}

}  // namespace

tools::CondaRequest old_runtime_request(const Target& target) {
  const std::string glibc = glibc_for(target).text();
  const std::string subdir = toolchain::linux_subdir(target.arch);
  Strings specs =
      runtime_row(target).value(name_of(target.arch), runtime_table().at("default").get<Strings>());
  specs.push_back(fmt::format("sysroot_{}={}", subdir, glibc));
  return {"runtime", specs, glibc, subdir, false};
}

OldRuntime install_old_runtime(tools::Provisioner& provisioner,
                               const environment::Settings& settings) {
  const Target& target = settings.target;
  const Interpreter& python = python_of(settings);
  OldRuntime runtime;
  runtime.native_python = toolchain::linux_python(provisioner, python, target, host_arch());
  runtime.target_python = toolchain::linux_python(provisioner, python, target, target.arch);
  const fs::path prefix = provisioner.prefix(old_runtime_request(target));
  runtime.sysroot = toolchain::sysroot_in(prefix, target.arch);
  runtime.loader =
      runtime.sysroot / "lib64" / linkage::loader_name(linkage::linux_target(target.arch));
  // Python's own folder comes last, for the policy's other libraries, such as zlib.
  runtime.library_folders = {runtime.sysroot / "lib64", runtime.sysroot / "usr/lib64",
                             prefix / "lib",
                             runtime.target_python.parent_path().parent_path() / "lib"};
  runtime.first_libraries = split_words(
      "libpthread.so.0 libdl.so.2 librt.so.1 libutil.so.1 libm.so.6 "
      "libresolv.so.2 libgcc_s.so.1 libstdc++.so.6");
  runtime.install_arguments = {"--python-platform", fmt::format("{}-manylinux_{}", target.arch,
                                                                glibc_for(target).text("_"))};
  return runtime;
}

void OldRuntime::write_interpreter(const fs::path& file) const {
  const MappedFile original(target_python);
  const elf::Changes changes{.interpreter = loader,
                             .search_path = elf::SearchPath{library_folders},
                             .add_needed = first_libraries};
  const Edit edit = elf::plan_edit(original.view(), changes);
  AtomicFile copy(file, 0755);
  for (const ByteView piece : edited_pieces(original.view(), edit)) copy.write(piece);
  copy.commit();
}

}  // namespace felloe::runner
