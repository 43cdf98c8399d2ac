#include "publish/gate.hpp"

#include <algorithm>

#include "wheel/release_name.hpp"

namespace felloe::publish {
namespace {

// A failure counts against the wheel whichever Python it came with, but a pass only for its own.
std::optional<std::string> objection_to_tests(const BuildEntry& build,
                                              const std::vector<TestRecord>& tests,
                                              const recipe::TestStages& stages) {
  Strings open{""};
  for (const auto& [name, stage] : stages) open.push_back(name);
  for (const TestRecord& test : tests) {
    const bool is_own = test.build == build.id;
    const std::string what = test.stage.empty() ? "test" : "test stage " + test.stage;
    if (test.result == Verdict::failed) {
      return is_own ? fmt::format("its {} failed", what)
                    : fmt::format("its wheel failed the {} of {}", what, test.build);
    }
    if (is_own && test.result == Verdict::passed) std::erase(open, test.stage);
  }
  if (open.empty()) return std::nullopt;
  if (!has(open, "")) return "these test stages have not passed: " + join(open, ", ");
  return build.reason.empty() ? "it has not been tested" : "it is pending: " + build.reason;
}

// `tags` are those of the commit that may publish.
std::optional<std::string> objection_to_tags(const BuildRecord& record, const Strings& tags) {
  const wheel::Version version = wheel::ReleaseName::of_file(record.wheel.name).version;
  const auto agrees = [&](const std::string& tag) {
    const auto named = version_of_tag(tag);
    return named == version || named == version.without_local();
  };
  if (std::ranges::none_of(tags, agrees))
    return fmt::format("its version is {}, but the tag is {}", version.text(), join(tags, ", "));
  if (record.source.dirty) return "it was built with changes that the tag does not have";
  return std::nullopt;
}

std::optional<std::string> objection_to_source(const BuildRecord& record,
                                               const recipe::Publish& publish) {
  const Origin& source = record.source;
  if (publish.branches.empty() && publish.tags.empty()) return std::nullopt;
  Strings tags = source.tags;
  std::erase_if(tags, [&](const std::string& tag) { return !glob_match_any(publish.tags, tag); });
  const bool is_from_branch = glob_match_any(publish.branches, source.branch);
  if (!tags.empty() && !is_from_branch) return objection_to_tags(record, tags);
  if (is_from_branch) return std::nullopt;

  Strings reasons;
  if (!publish.branches.empty()) {
    reasons.push_back(
        fmt::format("it was built from {}, and publish.branches has {}",
                    source.branch.empty() ? "no branch" : "the branch " + source.branch,
                    join(publish.branches, ", ")));
  }
  if (!publish.tags.empty()) {
    reasons.push_back(
        fmt::format("it was built from {}, and publish.tags has {}",
                    source.tags.empty() ? "no tag" : "the tag " + join(source.tags, ", "),
                    join(publish.tags, ", ")));
  }
  return join(reasons, "; ");
}

}  // namespace

std::string why_there_is_no_wheel(const BuildEntry& build) {
  std::string text = fmt::format("it was {}", build.result);
  if (build.result == Verdict::failed) text = "it failed";
  if (build.result == Verdict::running) text = "it is still running";
  const Strings cause = split_lines(build.reason);
  return cause.empty() ? text : text + ": " + cause[0];
}

Strings objections_to(const BuildEntry& build, const BuildRecord& record,
                      const recipe::Build& recipe) {
  Strings objections;
  if (!record.scanned) objections.emplace_back("it has not been scanned");
  for (const auto& objection : {objection_to_tests(build, record.tests, recipe.stages),
                                objection_to_source(record, recipe.publish)}) {
    if (objection) objections.push_back(*objection);
  }
  return objections;
}

// It is the longest end of the tag that is a version and starts a word, as in "h5py-3.1".
std::optional<wheel::Version> version_of_tag(const std::string& tag) {
  for (std::size_t start = 0; start < tag.size(); ++start) {
    if (start > 0 && !contains("/-_@", tag.substr(start - 1, 1))) continue;
    if (auto version = wheel::Version::try_parse(tag.substr(start))) return version;
  }
  return std::nullopt;
}

}  // namespace felloe::publish
