#include "report/ci_log.hpp"

#include "base/system.hpp"
#include "base/text.hpp"

namespace felloe::report {
namespace {

bool in_github() {
  return variable("GITHUB_ACTIONS") == "true";
}

std::string one_line(std::string_view text, std::string_view percent) {
  return replace_all(replace_all(replace_all(text, "%", percent), "\r", "%0D"), "\n", "%0A");
}

}  // namespace

bool in_ci_service() {
  return in_github() || variable("TF_BUILD");
}

std::string defused(std::string_view line) {
  return replace_all(replace_all(line, "##[", "## ["), "##vso[", "## vso[");
}

std::string fold_start(const std::string& title) {
  return (in_github() ? "::group::" : "##[group]") + title + "\n";
}

std::string fold_end() {
  return in_github() ? "::endgroup::\n" : "##[endgroup]\n";
}

std::string annotation(std::string_view level, const std::string& title, std::string_view message) {
  if (!in_ci_service()) return "";
  if (!in_github()) {
    return fmt::format("##vso[task.logissue type={}]{}\n", level,
                       one_line(fmt::format("{}: {}", title, message), "%AZP25"));
  }
  return fmt::format("::{} title={}::{}\n", level,
                     replace_all(replace_all(one_line(title, "%25"), ":", "%3A"), ",", "%2C"),
                     one_line(message, "%25"));
}

}  // namespace felloe::report
