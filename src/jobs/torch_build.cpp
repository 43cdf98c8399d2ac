#include "jobs/torch_build.hpp"

#include "base/data_file.hpp"
#include "base/embedded.hpp"
#include "base/error.hpp"
#include "base/glob.hpp"
#include "base/os.hpp"
#include "environment/environment.hpp"
#include "jobs/built_against.hpp"
#include "jobs/resources.hpp"

namespace felloe::jobs {
namespace {

Series series_of(const std::string& version) {
  Strings parts = split(version, ".");
  parts.resize(2, "0");
  const auto series = Series::parse(join(parts, "."));
  if (!series) fail("torch/version.py has \"{}\" where a version belongs", version);
  return *series;
}

TorchFacts ask_torch(const fs::path& python, const fs::path& site_packages,
                     const environment::Environment& environment) {
  const fs::path script = site_packages / "felloe_torch.py";
  const std::string answer =
      capture({{python, script, site_packages / "torch/version.py"}, environment.variables()});
  return parse_json(answer, "torch/version.py").get<TorchFacts>();
}

// torch's headers include those of cuBLAS, cuSPARSE and cuSOLVER, which its requirements bring.
// They are searched last, so that the toolkit's own headers and the recipe's packages win.
void add_cuda_headers(const fs::path& site_packages, Variables& variables) {
  const Json facts = read_data_file("torch.toml");
  for (const Json& pattern : facts.at("header-folders")) {
    for (const std::string& folder : find_matches(site_packages, pattern.text())) {
      std::string& list = variables["CPLUS_INCLUDE_PATH"];
      if (!list.empty()) list += path_list_separator;
      list += (site_packages / folder).string();
    }
  }
}

}  // namespace

Strings check_torch_suits(const TorchFacts& torch, const Accelerator& accelerator) {
  if (!accelerator.is_gpu()) return {};
  const std::string& own = accelerator.kind == AcceleratorKind::cuda ? torch.cuda : torch.hip;
  if (!own.empty() && series_of(own) == accelerator.version) return {};

  Accelerator actual;
  if (!torch.cuda.empty()) actual = {AcceleratorKind::cuda, series_of(torch.cuda)};
  if (!torch.hip.empty()) actual = {AcceleratorKind::rocm, series_of(torch.hip)};
  const std::string message = fmt::format("torch {} is built for {}, and this build is for {}",
                                          torch.version, actual.name(), accelerator.name());
  const std::string hint = fmt::format(
      "set matrix.accelerator = \"{}\", or name an index that has torch for {} in torch.index",
      actual.name(), accelerator.tag());
  // The releases of one major version are meant to work together.
  if (actual.kind == accelerator.kind && actual.version.major == accelerator.version.major)
    return {fmt::format("{}\nhint: {}", message, hint)};
  throw Error(message, hint);
}

bool stand_in_for_gpus(const environment::Settings& settings, bool is_torch_extension,
                       const fs::path& site_packages) {
  const bool is_wanted = is_torch_extension || !settings.code.gpu_targets.empty();
  if (!is_wanted || !installed_versions(site_packages).contains("torch")) return false;

  write_file(site_packages / "felloe_torch.py", embedded_file("python/felloe_torch.py"));
  write_file(site_packages / "felloe_torch.pth",
             fmt::format("import felloe_torch; felloe_torch.answer_for({})\n",
                         compact_json(settings.code.gpu_targets)));
  return true;
}

void prepare_for_torch(const CompileJob::Spec& spec, const fs::path& python,
                       const fs::path& site_packages, environment::Environment& environment,
                       const Resources& resources) {
  const environment::Settings& settings = spec.setup.settings;
  const bool has_torch = stand_in_for_gpus(settings, spec.is_torch_extension, site_packages);
  if (!has_torch || !spec.is_torch_extension) return;
  extend(resources.journal.warnings,
         check_torch_suits(ask_torch(python, site_packages, environment), settings.accelerator));
  if (settings.accelerator.kind == AcceleratorKind::cuda)
    add_cuda_headers(site_packages, environment.variables());
}

}  // namespace felloe::jobs
