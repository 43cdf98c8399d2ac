#include "jobs/last_release.hpp"

#include "base/interrupt.hpp"
#include "base/log.hpp"
#include "diff/changes.hpp"
#include "diff/earlier_wheel.hpp"
#include "diff/losses.hpp"
#include "jobs/freshness.hpp"
#include "scan/rules.hpp"

namespace felloe::jobs {
namespace {

fs::path earlier_wheel(const std::string& release, const wheel::WheelName& name,
                       const Resources& resources) {
  if (diff::names_release_by_path(release)) {
    const fs::path path = file_beside_recipe(resources.placement.recipe_folder, release);
    return diff::choose_earlier_wheel(path, name);
  }
  if (resources.provisioner.offline()) fail("--offline keeps felloe from asking the index");
  return diff::download_earlier_wheel(release, name, resources.workspace.folder() / "earlier");
}

}  // namespace

Comparison compare_with_last_release(const std::string& release, const fs::path& wheel,
                                     const Resources& resources) {
  if (release.empty()) return {};
  const auto after = wheel::Wheel::open_lazily(wheel);
  try {
    const fs::path before = earlier_wheel(release, after.name(), resources);
    log_stage("comparing with " + before.filename().string());
    const auto earlier = wheel::Wheel::open_lazily(before);
    return {diff::find_losses(earlier, after), diff::describe_changes(earlier, after)};
  } catch (const Error& error) {
    check_interrupt();
    scan::Findings findings;
    scan::FindingCollector(findings, "")
        .add("FE9100",
             mask_secrets(fmt::format("it was not compared with {}: {}", release, error.what())));
    return {findings};
  }
}

}  // namespace felloe::jobs
