#include "source/trigger.hpp"

#include "source/git.hpp"

namespace felloe::source {
namespace {

constexpr std::string_view branch_prefix = "refs/heads/";
constexpr std::string_view tag_prefix = "refs/tags/";

// The full name of the ref that a CI service builds. Nothing where no service runs this process.
std::optional<std::string> ref_of_ci_run() {
  for (const char* name : {"GITHUB_REF", "BUILD_SOURCEBRANCH"}) {
    if (auto ref = variable(name)) return ref;
  }
  if (const auto tag = variable("CI_COMMIT_TAG")) return fmt::format("{}{}", tag_prefix, *tag);
  if (const auto branch = variable("CI_COMMIT_BRANCH"))
    return fmt::format("{}{}", branch_prefix, *branch);
  return variable("CI_MERGE_REQUEST_REF_PATH");
}

}  // namespace

std::string current_branch(const fs::path& top) {
  if (const auto branch = ask_git(top, {"symbolic-ref", "-q", "--short", "HEAD"})) return *branch;
  const std::string ref = ref_of_ci_run().value_or("");
  return ref.starts_with(branch_prefix) ? ref.substr(branch_prefix.size()) : "";
}

Strings tags_at_head(const fs::path& top) {
  return split_lines(ask_git(top, {"tag", "--no-column", "--points-at", "HEAD"}).value_or(""));
}

Strings tags_of_this_run(Strings tags) {
  if (const auto ref = ref_of_ci_run()) {
    std::erase_if(tags,
                  [&](const auto& tag) { return *ref != fmt::format("{}{}", tag_prefix, tag); });
  }
  return tags;
}

bool is_scheduled_run() {
  return variable("GITHUB_EVENT_NAME") == "schedule" || variable("BUILD_REASON") == "Schedule" ||
         variable("CI_PIPELINE_SOURCE") == "schedule";
}

}  // namespace felloe::source
