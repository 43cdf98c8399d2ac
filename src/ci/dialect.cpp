#include "ci/dialect.hpp"

#include <algorithm>
#include <cctype>

namespace felloe::ci {
namespace {

constexpr unsigned hosted_minutes = 360;
constexpr unsigned own_machine_minutes = 5 * 24 * 60;

// A glob's fixed text at each end.
struct GlobEnds {
  std::string start, end;
  bool is_whole = false;  // it has no wildcard, and all of it is in `start`
};

GlobEnds ends_of(const std::string& glob) {
  const std::size_t first = glob.find_first_of("*?[");
  if (first == std::string::npos) return {glob, "", true};
  return {glob.substr(0, first), glob.substr(glob.find_last_of("*?[]") + 1)};
}

std::string literal(const std::string& text) {
  return "'" + replace_all(text, "'", "''") + "'";
}

std::string full_ref(RefKind kind, const std::string& name) {
  return literal((kind == RefKind::tag ? "refs/tags/" : "refs/heads/") + name);
}

bool is_azure_image(const std::string& label) {
  return glob_match_any(
      {"ubuntu-latest", "ubuntu-??.??", "windows-latest", "windows-20??", "macos-latest"}, label);
}

std::string fields(const Dialect& dialect, const MatrixEntry& entry) {
  const std::string stages =
      entry.stages.empty() ? "" : ", stages: " + dialect.quoted(entry.stages);
  return fmt::format("{{group: {}, builds: {}{}}}", dialect.quoted(entry.group),
                     dialect.quoted(entry.builds), stages);
}

class GitHub : public Dialect {
 public:
  Strings labels_for(const std::string& hosted) const override {
    return {hosted.empty() ? "self-hosted" : hosted};
  }
  Strings gpu_labels() const override { return {"self-hosted", "gpu"}; }
  std::string runner(const Strings& labels) const override {
    return labels.empty() ? "ubuntu-latest" : list(labels);
  }
  unsigned most_minutes(const Strings& labels) const override {
    const bool is_hosted =
        labels.empty() ||
        (labels.size() == 1 && glob_match_any({"ubuntu-*", "windows-*", "macos-*"}, labels[0]));
    return is_hosted ? hosted_minutes : own_machine_minutes;
  }
  std::string matrix_line(const MatrixEntry& entry) const override {
    return "- " + fields(*this, entry);
  }

  std::string secret_line(const std::string& name) const override {
    return fmt::format("{0}: ${{{{ secrets.{0} }}}}", name);
  }
  // A pull request runs code that nobody has reviewed yet.
  std::string signing_secret_line(const std::string& name) const override {
    return fmt::format("{0}: ${{{{ github.event_name != 'pull_request' && secrets.{0} || '' }}}}",
                       name);
  }
  std::string variable_line(const std::string& name) const override {
    return fmt::format("{0}: ${{{{ vars.{0} }}}}", name);
  }

  std::string is_ref(RefKind kind, const std::string& glob) const override {
    const auto [start, end, is_whole] = ends_of(glob);
    if (is_whole) return "github.ref == " + full_ref(kind, start);
    Strings parts{fmt::format("startsWith(github.ref, {})", full_ref(kind, start))};
    if (!end.empty()) parts.push_back(fmt::format("endsWith(github.ref, {})", literal(end)));
    return all_of(parts);
  }
  std::string is_scheduled(bool wanted) const override {
    return fmt::format("github.event_name {} 'schedule'", wanted ? "==" : "!=");
  }
  // A single star stops at a slash here.
  std::string trigger(const std::string& glob) const override {
    return replace_all(Dialect::trigger(glob), "*", "**");
  }
};

class Azure : public Dialect {
 public:
  Strings labels_for(const std::string& hosted) const override {
    // Its usual Macs have Intel processors, and it has none with Apple silicon for everyone.
    if (hosted.starts_with("macos"))
      return {hosted.ends_with("intel") ? "macos-latest" : "Default"};
    return {is_azure_image(hosted) ? hosted : "Default"};
  }
  std::string runner(const Strings& labels) const override {
    if (labels.empty()) return "{vmImage: ubuntu-latest}";
    if (labels.size() > 1) {
      return fmt::format("{{name: {}, demands: {}}}", quoted(labels[0]),
                         list({labels.begin() + 1, labels.end()}));
    }
    return fmt::format("{{{}: {}}}", is_azure_image(labels[0]) ? "vmImage" : "name",
                       quoted(labels[0]));
  }
  unsigned most_minutes(const Strings& labels) const override {
    return labels.empty() || is_azure_image(labels[0]) ? hosted_minutes : own_machine_minutes;
  }
  std::string matrix_line(const MatrixEntry& entry) const override {
    return identifier(entry.group) + ": " + fields(*this, entry);
  }
  std::string secret_line(const std::string& name) const override {
    return fmt::format("{0}: $({0})", name);
  }

  std::string is_ref(RefKind kind, const std::string& glob) const override {
    const auto test = [](std::string_view function, const std::string& text) {
      return fmt::format("{}(variables['Build.SourceBranch'], {})", function, text);
    };
    const auto [start, end, is_whole] = ends_of(glob);
    if (is_whole) return test("eq", full_ref(kind, start));
    Strings parts{test("startsWith", full_ref(kind, start))};
    if (!end.empty()) parts.push_back(test("endsWith", literal(end)));
    return all_of(parts);
  }
  std::string is_scheduled(bool wanted) const override {
    return fmt::format("{}(variables['Build.Reason'], 'Schedule')", wanted ? "eq" : "ne");
  }
  std::string any_of(const Strings& conditions) const override { return call("or", conditions); }
  std::string all_of(const Strings& conditions) const override { return call("and", conditions); }
  bool has_trusted_publishing() const override { return false; }

 private:
  static std::string call(std::string_view function, const Strings& arguments) {
    return arguments.size() == 1 ? arguments[0]
                                 : fmt::format("{}({})", function, join(arguments, ", "));
  }
};

class GitLab : public Dialect {
 public:
  Strings labels_for(const std::string& hosted) const override {
    return {hosted.empty() ? "self-hosted" : split(hosted, "-").at(0)};
  }
  std::string runner(const Strings& labels) const override {
    return labels.empty() ? "" : list(labels);
  }
  unsigned most_minutes(const Strings& labels) const override {
    return labels.empty() ? 180 : own_machine_minutes;
  }
  std::string matrix_line(const MatrixEntry& entry) const override {
    const auto value = [&](const std::string& text) {
      return quoted(replace_all(text, "$", "$$"));
    };
    return fmt::format("- {{GROUP: {}, BUILDS: {}{}}}", value(entry.group), value(entry.builds),
                       entry.stages.empty() ? "" : ", STAGES: " + value(entry.stages));
  }
  std::string secret_line(const std::string& /*name*/) const override { return ""; }

  std::string is_ref(RefKind kind, const std::string& glob) const override {
    const auto [start, end, is_whole] = ends_of(glob);
    // A variable that is not set counts as empty, and must not match.
    const std::string middle = (start + end).empty() ? ".+" : ".*";
    return fmt::format("{} =~ /^{}{}{}$/",
                       kind == RefKind::tag ? "$CI_COMMIT_TAG" : "$CI_COMMIT_BRANCH",
                       pattern_for(start), is_whole ? "" : middle, pattern_for(end));
  }
  std::string is_scheduled(bool wanted) const override {
    return fmt::format("$CI_PIPELINE_SOURCE {} \"schedule\"", wanted ? "==" : "!=");
  }
  std::string without_expressions(std::string_view text) const override {
    return std::string(text);
  }

 private:
  static std::string pattern_for(const std::string& text) {
    std::string pattern;
    for (const char c : text) {
      if (std::ispunct(static_cast<unsigned char>(c)) != 0 && c != '_') pattern += '\\';
      pattern += c;
    }
    return pattern;
  }
};

std::string joined(const Strings& conditions, std::string_view by) {
  return conditions.size() == 1 ? conditions[0] : "(" + join(conditions, by) + ")";
}

}  // namespace

std::unique_ptr<Dialect> Dialect::of(Service service) {
  switch (service) {
    case Service::github:
      return std::make_unique<GitHub>();
    case Service::azure:
      return std::make_unique<Azure>();
    case Service::gitlab:
      break;
  }
  return std::make_unique<GitLab>();
}

std::string Dialect::any_of(const Strings& conditions) const {
  return joined(conditions, " || ");
}

std::string Dialect::all_of(const Strings& conditions) const {
  return joined(conditions, " && ");
}

std::string Dialect::trigger(const std::string& glob) const {
  const std::size_t first = glob.find_first_of("*?[+");
  return first == std::string::npos ? glob : glob.substr(0, first) + "*";
}

// GitHub and Azure evaluate ${{ }} wherever it stands.
std::string Dialect::without_expressions(std::string_view text) const {
  return replace_all(text, "${{", "${{ '${{' }}");
}

std::string Dialect::quoted(std::string_view text) const {
  std::string result = "\"";
  for (const char c : without_expressions(text)) {
    if (c == '"' || c == '\\') result += '\\';
    result += static_cast<unsigned char>(c) < ' ' ? fmt::format("\\x{:02x}", static_cast<int>(c))
                                                  : std::string(1, c);
  }
  return result + '"';
}

std::string Dialect::list(Strings items) const {
  for (std::string& item : items) item = quoted(item);
  return "[" + join(items, ", ") + "]";
}

std::string identifier(std::string text) {
  std::ranges::replace_if(
      text, [](unsigned char c) { return std::isalnum(c) == 0; }, '_');
  return text;
}

// Empty quotes split what a service would read as its own: $( and ${{.
std::string script_line(Strings words) {
  for (std::string& word : words)
    word = replace_all(replace_all(shell_quote(word), "$(", "$''("), "${{", "$''{{");
  return join(words, " ");
}

}  // namespace felloe::ci
