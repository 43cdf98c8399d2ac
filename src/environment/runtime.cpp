#include "environment/runtime.hpp"

#include "base/file.hpp"
#include "base/os.hpp"
#include "binary/elf/editor.hpp"
#include "environment/conda.hpp"
#include "environment/wrappers.hpp"
#include "linkage/elf/policy.hpp"
#include "recipe/values.hpp"
#include "tools/micromamba.hpp"
#include "wheel/version.hpp"

namespace felloe::environment {
namespace {

tools::CondaRequest runtime_request(const recipe::Platform& platform) {
  // Each libstdc++ has exactly the symbols that the policy of that glibc allows.
  const std::vector<std::pair<std::string, Strings>> x86{
      {"2.17", {"libgcc=4.8.5"}},
      {"2.28", {"libstdcxx-ng=7.3.0", "libgcc-ng=7.3.0"}},
      {"2.34", {"libstdcxx-ng=11", "libgcc-ng=11"}},
      {"2.39", {"libstdcxx=14", "libgcc=14"}}};
  auto chosen = x86.begin();
  while (chosen + 1 != x86.end() &&
         wheel::Version::parse(chosen->first) <
             wheel::Version::parse(platform.portable() ? platform.glibc : "2.28"))
    ++chosen;
  const std::string subdir = tools::conda_subdir(platform.architecture);
  Strings specs =
      platform.architecture == "x86_64" ? chosen->second : Strings{"libstdcxx", "libgcc"};
  specs.push_back(fmt::format("sysroot_{}={}", subdir, chosen->first));
  return {"runtime", specs, chosen->first, subdir, false};
}

}  // namespace

OldRuntime::OldRuntime(tools::Provisioner& provisioner, const recipe::Build& build)
    : architecture_(recipe::parse_platform(build.platform).architecture),
      base_python_(conda_python(provisioner, build, host_architecture())),
      target_python_(conda_python(provisioner, build, architecture_)) {
  const tools::CondaRequest request = runtime_request(recipe::parse_platform(build.platform));
  const fs::path prefix = provisioner.prefix(request);
  platform_ = fmt::format("{}-manylinux_{}", architecture_, replace_all(request.glibc, ".", "_"));
  sysroot_ = sysroot_in(prefix, architecture_);
  // Python's own folder comes last, for the policy's other libraries, such as zlib.
  folders_ = {sysroot_ / "lib64", sysroot_ / "usr/lib64", prefix / "lib",
              target_python_.parent_path().parent_path() / "lib"};
  if (architecture_ != host_architecture()) emulator_ = find_emulator(provisioner, architecture_);
}

void OldRuntime::patch_interpreter(const fs::path& python) const {
  const MappedFile original(target_python_);
  const fs::path loader =
      linkage::loader_path(linkage::linux_target(Json(architecture_).get<Arch>()));
  // These are loaded first, so that no library's own search path can bring newer ones.
  const elf::Changes changes{
      .interpreter = sysroot_ / "lib64" / loader.filename(),
      .search_path = elf::SearchPath{folders_},
      .add_needed = split_words("libpthread.so.0 libdl.so.2 librt.so.1 libutil.so.1 libm.so.6 "
                                "libresolv.so.2 libgcc_s.so.1 libstdc++.so.6")};
  const Edit edit = elf::plan_edit(original.view(), changes);
  AtomicFile file(python, 0755);
  for (const ByteView piece : edited_pieces(original.view(), edit)) file.write(piece);
  file.commit();
}

void OldRuntime::take_over(const tools::Venv& venv) const {
  // The other names of the interpreter are links to this one.
  if (emulator_.empty()) return patch_interpreter(venv.python());
  const fs::path foreign = venv.folder() / "bin/python-foreign";
  patch_interpreter(foreign);
  // Python takes this script for itself, so its children run under the emulator too.
  write_file(venv.python(),
             fmt::format("#!/bin/sh\nexec {} \"$@\"\n",
                         quote_words({emulator_, "-L", sysroot_, "-0", venv.python(), foreign})),
             0755);
  const fs::path settings = venv.folder() / "pyvenv.cfg";
  write_file(settings, replace_all(read_file(settings), base_python_.parent_path().string(),
                                   target_python_.parent_path().string()));
}

Strings missing_cpu_features(const std::string& cpu_level) {
  Strings missing = recipe::parse_cpu_level(cpu_level).features;
  if (missing.empty()) return missing;
  const Strings present = cpu_features();
  std::erase_if(missing, [&](const std::string& feature) { return has(present, feature); });
  return missing;
}

}  // namespace felloe::environment
