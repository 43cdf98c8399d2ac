#include "recipe/torch.hpp"

#include <algorithm>

#include "base/data_file.hpp"
#include "base/file.hpp"
#include "recipe/project_facts.hpp"
#include "wheel/metadata.hpp"
#include "wheel/name.hpp"
#include "wheel/requirement.hpp"
#include "wheel/version.hpp"

namespace felloe::recipe {
namespace {

using wheel::Version;

const Json& facts() {
  static const Json file = read_data_file("torch.toml");
  return file;
}

// "2.16" means the whole series.
std::string requirement_on(const Version& version) {
  const bool is_series = version.release.size() == 2 && version.local.empty() &&
                         !version.is_prerelease() && !version.post;
  return fmt::format("torch=={}{}", version.text(), is_series ? ".*" : "");
}

bool has_cxx11_abi(const Version& version, const Build& build) {
  const Series series{static_cast<unsigned>(version.release.at(0)),
                      static_cast<unsigned>(version.release.at(1))};
  if (series >= facts().at("cxx11-abi-since").get<Series>()) return true;
  return std::ranges::any_of(facts().at("cxx11-abi-earlier"), [&](const Json& row) {
    return row.at("series").get<Series>() == series &&
           (has(row.at("accelerators").get<Strings>(), build.accelerator().tag()) ||
            has(row.at("arches").get<Strings>(), name_of(build.target().arch)));
  });
}

bool imports_torch(const fs::path& script) {
  if (!fs::is_regular_file(script)) return false;
  return std::ranges::any_of(split_lines(read_file(script)), [](const std::string& line) {
    const Strings words = split_lists({line}, ",.");
    return words.size() >= 2 && has({"import", "from"}, words[0]) && words[1] == "torch";
  });
}

}  // namespace

void apply_torch(Build& build, const Settings& settings) {
  const Torch& torch = build.torch;
  if (torch.version.empty()) {
    if (!torch.index.empty()) settings.refuse({"torch.index"}, "torch.index needs torch.version");
    return;
  }
  const auto version = Version::try_parse(torch.version);
  if (!version || version->release.size() < 2) {
    settings.refuse({"torch.version"}, fmt::format("\"{}\" is no release of torch", torch.version),
                    "write one such as \"2.9.1\", or a series such as \"2.9\"");
  }
  if (build.accelerator().is_gpu() && build.code.gpu_targets.empty()) {
    const bool is_cuda = build.accelerator().kind == AcceleratorKind::cuda;
    settings.refuse({"torch.version"}, "torch would compile for the GPU of the machine that builds",
                    fmt::format("name your users' GPUs, as in build.gpu-targets = [\"{}\"]",
                                is_cuda ? "sm_80" : "gfx90a"));
  }
  build.compile.required.push_back(requirement_on(*version));
  Strings& indexes = build.environment.extra_indexes;
  if (!torch.index.empty()) indexes.insert(indexes.begin(), torch.index);
  if (std::ranges::count(build.repair.from_wheels, "torch", wheel::requirement_name) == 0)
    build.repair.from_wheels.emplace_back("torch");
  if (!build.code.cxx11_abi && build.target().oldest_glibc())
    build.code.cxx11_abi = has_cxx11_abi(*version, build);
}

Strings torch_requirements(const Torch& torch) {
  if (torch.version.empty()) return {};
  // Indexes refuse a requirement on a local version, and `==2.5.1` also matches 2.5.1+cu128.
  return {requirement_on(Version::parse(torch.version).without_local())};
}

std::optional<TorchRelease> torch_for_project(const fs::path& project) {
  std::optional<wheel::Requirement> declared;
  for (const std::string& text : read_build_system(project).required) {
    const auto requirement = wheel::Requirement::try_parse(text);
    if (requirement && wheel::normalize_name(requirement->name) == "torch") declared = requirement;
  }
  if (!declared && !imports_torch(project / "setup.py")) return std::nullopt;

  const std::string specifier = declared ? declared->specifier : "";
  const auto exact =
      specifier.starts_with("==") ? Version::try_parse(specifier.substr(2)) : std::nullopt;
  std::optional<TorchRelease> chosen;
  for (const Json& row : facts().at("pypi")) {
    const TorchRelease release{row.at("version").text(), row.at("cuda").text()};
    if (exact) {
      // The releases of a series share a CUDA version, and a later series is likely to keep it.
      auto series = Version::parse(release.version);
      series.release.resize(2);
      if (!chosen || series <= *exact) chosen = {exact->text(), release.cuda};
    } else if (!chosen || !declared || declared->allows(release.version)) {
      chosen = release;
    }
  }
  return chosen;
}

}  // namespace felloe::recipe
