#include "wheel/version.hpp"

#include <algorithm>
#include <array>
#include <tuple>

#include "base/error.hpp"
#include "binary/limit.hpp"

namespace felloe::wheel {
namespace {

constexpr std::string_view digits = "0123456789";
constexpr std::string_view separators = "-_.";
constexpr std::size_t longest_version = 1000;  // it must fit in the name of a file
constexpr Limit specifier_limit{65'536, "bytes in a version specifier"};

// Takes the parts of a lower-case public version from its front.
struct Scanner {
  std::string_view rest;

  bool take(std::string_view word) {
    if (!rest.starts_with(word)) return false;
    rest.remove_prefix(word.size());
    return true;
  }
  void skip_separator() {
    if (!rest.empty() && separators.find(rest[0]) != std::string_view::npos) rest.remove_prefix(1);
  }
  // `prefix` and a number, or nothing at all.
  std::optional<std::uint64_t> number(std::string_view prefix = {}) {
    Scanner ahead = *this;
    if (!ahead.take(prefix)) return std::nullopt;
    const std::string_view text = ahead.rest.substr(0, ahead.rest.find_first_not_of(digits));
    const auto value = parse_number(text);
    if (value) rest = ahead.rest.substr(text.size());
    return value;
  }
  // The number of a part such as "-rc.1", which is 0 when left out.
  std::optional<std::uint64_t> part(std::initializer_list<std::string_view> spellings) {
    for (const std::string_view spelling : spellings) {
      Scanner ahead = *this;
      ahead.skip_separator();
      if (!ahead.take(spelling)) continue;
      ahead.skip_separator();
      *this = ahead;
      return number().value_or(0);
    }
    return std::nullopt;
  }
  std::optional<Version::Pre> pre() {
    using enum Version::Phase;
    if (const auto n = part({"alpha", "a"})) return Version::Pre{alpha, *n};
    if (const auto n = part({"beta", "b"})) return Version::Pre{beta, *n};
    if (const auto n = part({"preview", "pre", "rc", "c"})) return Version::Pre{candidate, *n};
    return std::nullopt;
  }
};

bool is_numeric(std::string_view text) {
  return text.find_first_not_of(digits) == std::string_view::npos;
}

std::uint64_t release_part(const Version& version, std::size_t index) {
  return index < version.release.size() ? version.release[index] : 0;
}

// By the epoch and the first `count` release numbers, or all of them.
std::weak_ordering compare_release(const Version& a, const Version& b, std::size_t count = 0) {
  if (a.epoch != b.epoch) return a.epoch <=> b.epoch;
  if (count == 0) count = std::max(a.release.size(), b.release.size());
  for (std::size_t i = 0; i < count; ++i) {
    if (const auto order = release_part(a, i) <=> release_part(b, i); order != 0) return order;
  }
  return std::weak_ordering::equivalent;
}

auto suffix_key(const Version& v) {
  // A development release of a final version sorts before all of its pre-releases.
  int phase = v.dev && !v.post ? -1 : 3;
  if (v.pre) phase = static_cast<int>(v.pre->phase);
  return std::tuple(phase, v.pre ? v.pre->number : 0, v.post, !v.dev, v.dev);
}

// Numbers have no leading zeros, so the longer one is the larger.
std::weak_ordering compare_segments(const std::string& a, const std::string& b) {
  const auto key = [](std::string_view s) { return std::pair(is_numeric(s) ? s.size() : 0, s); };
  return key(a) <=> key(b);
}

}  // namespace

std::optional<Strings> parse_local_label(std::string_view label) {
  Strings segments = split(replace_all(replace_all(to_lower(label), "-", "."), "_", "."), ".");
  for (std::string& segment : segments) {
    const auto other = segment.find_first_not_of("abcdefghijklmnopqrstuvwxyz0123456789");
    if (segment.empty() || other != std::string::npos) return std::nullopt;
    if (is_numeric(segment)) {
      segment.erase(0, std::min(segment.find_first_not_of('0'), segment.size() - 1));
    }
  }
  if (segments.empty()) return std::nullopt;
  return segments;
}

std::optional<Version> Version::try_parse(std::string_view text) {
  if (trim(text).size() > longest_version) return std::nullopt;
  const std::string lower = to_lower(trim(text));
  Version version;
  Scanner in{lower};
  if (const auto halves = split_once(lower, "+")) {
    const auto label = parse_local_label(halves->second);
    if (!label) return std::nullopt;
    version.local = *label;
    in.rest = halves->first;
  }
  in.take("v");
  auto number = in.number();
  if (number && in.take("!")) {
    version.epoch = *number;
    number = in.number();
  }
  for (; number; number = in.number(".")) version.release.push_back(*number);
  version.pre = in.pre();
  version.post = in.number("-");
  if (!version.post) version.post = in.part({"post", "rev", "r"});
  version.dev = in.part({"dev"});
  if (version.release.empty() || !in.rest.empty()) return std::nullopt;
  return version;
}

Version Version::parse(std::string_view text) {
  if (auto version = try_parse(text)) return std::move(*version);
  fail("'{}' is not a valid version, such as 1.2, 1.2rc1 or 1.2.dev3+cpu",
       text.substr(0, longest_version));
}

std::string Version::text() const {
  std::string out = epoch != 0 ? fmt::format("{}!", epoch) : "";
  for (std::size_t i = 0; i < release.size(); ++i) {
    out += fmt::format("{}{}", i > 0 ? "." : "", release[i]);
  }
  if (pre) {
    const char* phase = std::array{"a", "b", "rc"}.at(static_cast<std::size_t>(pre->phase));
    out += fmt::format("{}{}", phase, pre->number);
  }
  if (post) out += fmt::format(".post{}", *post);
  if (dev) out += fmt::format(".dev{}", *dev);
  if (!local.empty()) out += "+" + join(local, ".");
  return out;
}

Version Version::without_local() const {
  Version version = *this;
  version.local.clear();
  return version;
}

std::weak_ordering Version::operator<=>(const Version& other) const {
  if (const auto order = compare_release(*this, other); order != 0) return order;
  if (const auto order = suffix_key(*this) <=> suffix_key(other); order != 0) return order;
  return std::lexicographical_compare_three_way(local.begin(), local.end(), other.local.begin(),
                                                other.local.end(), compare_segments);
}

std::optional<SpecifierSet::Clause> SpecifierSet::parse_clause(std::string_view text) {
  Scanner in{text};
  Clause clause;
  for (const char* comparison : {"===", "==", "!=", "~=", "<=", ">=", "<", ">"}) {
    if (clause.comparison.empty() && in.take(comparison)) clause.comparison = comparison;
  }
  clause.text = to_lower(trim(in.rest));
  if (clause.comparison.empty() || clause.text.empty()) return std::nullopt;
  if (clause.comparison == "===") return clause;
  clause.wildcard = clause.text.ends_with(".*");
  const auto v =
      Version::try_parse(clause.text.substr(0, clause.text.size() - (clause.wildcard ? 2 : 0)));
  if (!v) return std::nullopt;
  const bool equality = clause.comparison == "==" || clause.comparison == "!=";
  if (!equality && (clause.wildcard || !v->local.empty())) return std::nullopt;
  if (clause.wildcard && (v->pre || v->post || v->dev || !v->local.empty())) return std::nullopt;
  if (clause.comparison == "~=" && v->release.size() < 2) return std::nullopt;
  clause.version = *v;
  return clause;
}

bool SpecifierSet::Clause::admits(const Version& candidate) const {
  if (comparison == "===") return candidate.text() == text;
  const Version seen = version.local.empty() ? candidate.without_local() : candidate;
  const std::size_t length = version.release.size();
  if (comparison == "==" || comparison == "!=") {
    const bool equal = wildcard ? compare_release(seen, version, length) == 0 : seen == version;
    return equal == (comparison == "==");
  }
  if (comparison == "~=") return seen >= version && compare_release(seen, version, length - 1) == 0;
  if (comparison == "<=") return seen <= version;
  if (comparison == ">=") return seen >= version;
  if (comparison == "<") {  // <2.4 keeps out the pre-releases of 2.4
    Version bound = version;
    if (!bound.is_prerelease()) bound.dev = 0;
    return seen < bound;
  }
  Version base = seen;  // >2.4 keeps out the post-releases of 2.4
  base.post = base.dev = std::nullopt;
  return seen > version && base != version;
}

SpecifierSet SpecifierSet::parse(std::string_view text) {
  specifier_limit.check(text.size());
  SpecifierSet set;
  for (const std::string& part : split(text, ",")) {
    if (trim(part).empty()) continue;
    auto clause = parse_clause(trim(part));
    if (!clause) fail("'{}' is not a valid version specifier, such as >=1.2 or ==1.*", trim(part));
    set.clauses_.push_back(std::move(*clause));
  }
  return set;
}

bool SpecifierSet::contains(const Version& version) const {
  return std::ranges::all_of(clauses_, [&](const Clause& c) { return c.admits(version); });
}

}  // namespace felloe::wheel
