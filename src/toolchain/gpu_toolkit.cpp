#include "toolchain/gpu_toolkit.hpp"

#include "base/error.hpp"
#include "base/file.hpp"
#include "base/log.hpp"
#include "base/process.hpp"
#include "store/cache.hpp"
#include "store/signature.hpp"
#include "tools/venv.hpp"

namespace felloe::toolchain {

std::vector<fs::path> library_folders_in(const fs::path& prefix) {
  return {prefix / "lib64", prefix / "lib", prefix / "lib" / (host_architecture() + "-linux-gnu")};
}

bool GpuToolkit::has_compiler(const fs::path& folder) const {
  const std::string ending = source_ == ToolkitSource::windows_machine ? ".exe" : "";
  return fs::exists(folder / "bin" / (facts_.compiler + ending));
}

std::optional<fs::path> GpuToolkit::find(const Settings& settings, const Installation& installation,
                                         const JobVariables& variables) const {
  if (!settings.environment.toolkit.empty()) {
    const fs::path folder = variables.path(settings.environment.toolkit);
    if (!has_compiler(folder))
      fail("environment.toolkit: {} has no bin/{}", folder, facts_.compiler);
    return folder;
  }
  if (source_ == ToolkitSource::conda) return installation.packages;

  std::vector<fs::path> candidates;
  for (const std::string& name : facts_.folder_variables) {
    if (variables.values().contains(name)) candidates.emplace_back(variables.values().at(name));
  }
  if (const auto program = variables.find(facts_.compiler))
    candidates.push_back(program->parent_path().parent_path());
  const std::string versioned = facts_.usual_folder + "-" + settings.accelerator.version.text();
  candidates.insert(candidates.end(), {versioned, versioned + ".0", facts_.usual_folder});
  for (const fs::path& folder : candidates) {
    if (has_compiler(folder)) return folder;
  }
  return std::nullopt;
}

void GpuToolkit::check_version(const Accelerator& accelerator, const Variables& variables) const {
  const fs::path stated = folder_ / facts_.version_file;
  if (fs::is_regular_file(stated) &&
      read_file(stated).starts_with(accelerator.version.text() + "."))
    return;
  const fs::path compiler = folder_ / "bin" / facts_.compiler;
  std::string output;
  run_process({{compiler, "--version"}, variables}, [&](std::string_view text) { output += text; });
  const auto halves = split_once(output, facts_.version_mark);
  if (!halves) fail("`{} --version` gives no version: {}", compiler, trim(output));
  const std::string_view rest = halves->second;
  Strings numbers = split(rest.substr(0, rest.find_first_not_of("0123456789.")), ".");
  if (numbers.size() > 2) numbers.resize(2);
  const std::string version = join(numbers, ".");
  if (version != accelerator.version.text()) {
    throw Error(fmt::format("the accelerator is {}{}, but {} is version {}", accelerator.kind,
                            accelerator.version.text(), compiler, version),
                "name the right folder in environment.toolkit");
  }
}

void GpuToolkit::activate(const Request& request, Installation& installation,
                          JobVariables& variables) {
  const auto found = find(request.settings, installation, variables);
  if (!found) {
    log_line(fmt::format("warning: there is no {}; environment.toolkit names its toolkit",
                         facts_.compiler));
    return;
  }
  folder_ = *found;
  check_version(request.settings.accelerator, variables.values());
  switch (source_) {
    case ToolkitSource::conda:
    case ToolkitSource::linux_machine:
      folder_ = wrap(folder_, request, installation, variables);
      break;
    case ToolkitSource::windows_machine:
      // There are no wrappers, so the targets reach the compiler only through CMake and PyTorch.
      variables.offer(facts_.windows_variable, folder_);
      for (const char* programs : {"bin/x64", "bin"})
        tools::prepend_path(variables.values(), "PATH", folder_ / programs);
      break;
  }
  variables.set_placeholder("toolkit", folder_);
}

Variables GpuToolkit::fingerprint() const {
  // The system's package list covers a toolkit in /usr, and pins cover one in the cache.
  if (folder_.empty() || folder_ == "/usr" || is_inside(folder_, cache_root())) return {};
  return {
      {"toolkit", store::signature_of(folder_ / "bin") + store::signature_of(folder_ / "include")}};
}

void GpuToolkit::extend_search(LibrarySearch& search) const {
  if (folder_.empty()) return;
  for (const fs::path& libraries : library_folders_in(folder_)) {
    if (folder_ != "/usr") search.folders.push_back(libraries);
    search.driver_stub_folders.push_back(libraries / "stubs");
  }
}

}  // namespace felloe::toolchain
