#include "scan/secrets.hpp"

#include <algorithm>

#include "base/hash.hpp"
#include "base/load_word.hpp"
#include "scan/characters.hpp"

namespace felloe::scan {
namespace {

constexpr unsigned table_bits = 14;
constexpr std::size_t start_size = 4096;
constexpr std::size_t slice_size = 256 << 10;  // stays in the processor's cache
constexpr std::size_t most_findings = 1000;    // of one file

// A hash of the first three bytes that ignores letter case.
std::uint32_t slot_of(std::uint32_t bytes) {
  return ((bytes | 0x202020) * 0x9e3779b1U << 8) >> (32 - table_bits);
}

std::uint32_t slot_at(std::string_view text, std::size_t at) {
  const auto byte = [&](std::size_t i) -> std::uint32_t {
    return static_cast<std::uint8_t>(text[at + i]);
  };
  return slot_of(byte(0) | byte(1) << 8 | byte(2) << 16);
}

bool starts_with_literal(std::string_view text, const Pattern& pattern) {
  if (!pattern.any_case) return text.starts_with(pattern.literal);
  const auto lower = [](char c) { return is_upper(c) ? static_cast<char>(c | 0x20) : c; };
  return std::ranges::equal(text.substr(0, pattern.literal.size()), pattern.literal, {}, lower);
}

std::uint64_t count_lines(std::string_view text) {
  std::uint64_t count = 0;
  for (auto at = text.find('\n'); at != std::string_view::npos; at = text.find('\n', at + 1))
    ++count;
  return count;
}

bool is_text(std::string_view start) {
  return start.find('\0') == std::string_view::npos;
}

// The starts of PKCS #8, PKCS #1 and SEC 1 keys, after the tag and length of the outer sequence.
bool is_der_key(std::string_view start) {
  using namespace std::string_view_literals;
  if (start.size() < 48 || start[0] != 0x30) return false;
  std::size_t header_size = 2;  // a tag and a short length
  if (start[1] == '\x81') header_size = 3;
  if (start[1] == '\x82') header_size = 4;
  const std::string_view body = start.substr(header_size);
  if (body.starts_with("\2\1\0\x30"sv)) return body[5] == 6 && contains(body.substr(0, 32), "\4");
  return body.starts_with("\2\1\0\2\x81"sv) || body.starts_with("\2\1\0\2\x82"sv) ||
         (body.starts_with("\2\1\1\4") && is_one_of(body[4], "\x20\x30\x42"));
}

std::optional<Level> judge_file_name(const std::string& path, std::string_view start) {
  static const Strings always = split_words(
      "*/.env */.env.* */.pypirc */.netrc */_netrc */.git-credentials */.pgpass */.htpasswd "
      "*/.aws/credentials */.kube/config */.vault-token */.s3cfg */.cargo/credentials* "
      "*/id_rsa */id_dsa */id_ecdsa */id_ed25519");
  static const Strings with_token = split_words("*/.npmrc */.docker/config.json */.dockercfg");
  static const Strings perhaps = split_words("*.p12 *.pfx *.jks *.keystore *.kdbx */.git/config");
  static const Strings templates =
      split_words("*example* *sample* *.template *.tmpl *.tpl *.dist *.j2 *.jinja* *.in");
  const std::string name = '/' + to_lower(path);
  if (trim(start).empty()) return std::nullopt;
  if (glob_match_any(always, name)) {
    if (glob_match_any(templates, name.substr(name.rfind('/')))) return std::nullopt;
    return Level::error;
  }
  if (glob_match_any(with_token, name) && contains(start, "auth")) return Level::error;
  return glob_match_any(perhaps, name) ? std::optional(Level::warning) : std::nullopt;
}

}  // namespace

SecretFinder::SecretFinder(const Variables& secrets) : table_(1 << table_bits), buckets_(256) {
  for (const auto& more :
       {value_patterns(secrets), token_patterns(), key_patterns(), password_patterns()}) {
    patterns_.insert(patterns_.end(), more.begin(), more.end());
  }
  std::size_t used = 0;
  for (const Pattern& pattern : patterns_) {
    std::uint8_t& bucket = table_[slot_at(pattern.literal, 0)];
    if (bucket == 0) bucket = 1 + used++ % 255;
    buckets_[bucket].push_back(&pattern);
  }
}

void SecretFinder::try_patterns(std::string_view text, std::size_t at, std::uint8_t bucket,
                                const std::function<void(const Match&)>& found) const {
  for (const Pattern* pattern : buckets_[bucket]) {
    if (!starts_with_literal(text.substr(at), *pattern)) continue;
    const std::size_t length = pattern->literal.size();
    const auto match =
        pattern->read({last(text.substr(0, at), pattern_reach), text.substr(at, length),
                       text.substr(at + length, pattern_reach - length)});
    if (match) found(*match);
  }
}

void SecretFinder::find(std::string_view text, std::size_t from, std::size_t to,
                        const std::function<void(const Match&)>& found) const {
  const std::uint8_t* table = table_.data();
  const auto look_closely = [&](std::size_t first, std::size_t end) {
    for (std::size_t at = first; at < end && at + shortest_literal <= text.size(); ++at) {
      if (const std::uint8_t bucket = table[slot_at(text, at)])
        try_patterns(text, at, bucket, found);
    }
  };
  // One load of eight bytes covers six starting positions, which are tested with a single branch.
  constexpr std::size_t step = 6;
  std::size_t at = from;
  for (; at + 8 <= to; at += step) {
    const std::uint64_t bytes = load_word(text.data() + at);
    const auto bucket = [&](unsigned i) { return table[slot_of(bytes >> 8 * i)]; };
    if ((bucket(0) | bucket(1) | bucket(2) | bucket(3) | bucket(4) | bucket(5)) != 0) {
      look_closely(at, at + step);
    }
  }
  look_closely(at, to);
}

std::string SecretFinder::redact(std::string text) const {
  std::vector<bool> hidden(text.size());
  find(text, 0, text.size(), [&](const Match& match) {
    std::fill_n(hidden.begin() + (match.secret.data() - text.data()), match.secret.size(), true);
  });
  std::string out;
  for (std::size_t i = 0; i < text.size(); ++i) {
    if (!hidden[i]) out += text[i];
    if (hidden[i] && (i == 0 || !hidden[i - 1])) out += "***";
  }
  return out;
}

SecretSearch::SecretSearch(const SecretFinder& finder, std::string path)
    : finder_(finder), path_(std::move(path)), collector_(findings_, path_) {}

void SecretSearch::feed(ByteView piece) {
  start_ += piece.text().substr(0, start_size - start_.size());
  for (std::size_t done = 0; done < piece.size(); done += slice_size) {
    if (window_.size() > slice_size) {
      search(window_.size() - pattern_reach);
      const std::size_t count = next_ - pattern_reach;
      if (is_text(start_))
        dropped_lines_ += count_lines(std::string_view(window_).substr(0, count));
      window_.erase(0, count);
      dropped_ += count;
      next_ -= count;
    }
    window_ += piece.text().substr(done, slice_size);
  }
}

std::vector<Finding> SecretSearch::finish() {
  search(window_.size());
  // A name in front of a secret of a known kind adds nothing.
  std::set<std::string> known;
  for (const Finding& finding : findings_) {
    if (finding.rule != "FE2010") known.insert(finding.subject);
  }
  std::erase_if(findings_,
                [&](const Finding& f) { return f.rule == "FE2010" && known.contains(f.subject); });
  if (is_der_key(start_)) report({start_, "FE2001", "a private key in DER", Level::error, true}, 0);
  if (const auto level = judge_file_name(path_, start_)) {
    // A file with different content gives a different finding.
    collector_
        .add("FE2008", "a file that is meant for credentials", sha256(start_).hex().substr(0, 4))
        .level = *level;
  }
  return std::move(findings_);
}

void SecretSearch::search(std::size_t to) {
  finder_.find(window_, next_, to,
               [&](const Match& match) { report(match, match.secret.data() - window_.data()); });
  if (!is_text(start_)) search_wide_text(to);
  next_ = to;
}

// Windows keeps text in UTF-16. Any eight such characters cover one of the offsets that are probed.
void SecretSearch::search_wide_text(std::size_t to) {
  const std::string_view text = window_;
  const auto is_wide = [&](std::size_t at) {
    return at + 1 < text.size() && text[at + 1] == 0 &&
           (is_visible(text[at]) || is_one_of(text[at], " \r\n"));
  };
  constexpr std::uint64_t even = 0x00ff00ff00ff00ff;
  constexpr std::uint64_t printable = 0x0060006000600060;
  const auto all_wide = [](std::uint64_t bytes) {
    return (bytes & ~even) == 0 &&
           (((bytes & printable) + printable) & 0x0080008000800080) == 0x0080008000800080;
  };
  for (std::size_t probe = next_; probe < to && probe + 9 <= text.size(); probe += 8) {
    std::size_t first = probe;
    if (!all_wide(load_word(&text[first])) && !all_wide(load_word(&text[++first]))) continue;
    while (first >= 2 && is_wide(first - 2)) first -= 2;
    std::string narrow;
    while (is_wide(first + 2 * narrow.size())) narrow += text[first + 2 * narrow.size()];
    const auto place = [&](std::size_t at) {
      return std::min(narrow.size(), at > first ? (at - first + 1) / 2 : 0);
    };
    finder_.find(narrow, 0, to == text.size() ? narrow.size() : place(to), [&](const Match& match) {
      report(match, first + 2 * (match.secret.data() - narrow.data()));
    });
    probe = std::max(probe, first + 2 * narrow.size());
  }
}

void SecretSearch::report(const Match& match, std::size_t at) {
  const bool test_data = match.usual_in_tests && holds_test_data(path_);
  const Level level = test_data ? std::min(match.level, Level::warning) : match.level;
  if (level < Level::error ? lesser_findings_ >= most_findings / 2 : seen_.size() >= most_findings)
    return;
  const std::string key =
      fmt::format("{} {}", level_name(level), match.named ? match.what : match.secret);
  if (!seen_.insert(key).second) return;
  if (level < Level::error) ++lesser_findings_;

  // Sixteen bits of a hash tell a new secret from a known one, without revealing either.
  const std::string subject = match.named ? match.what : sha256(match.secret).hex().substr(0, 4);
  Finding& finding =
      collector_.add(match.rule, match.what + (test_data ? ", among test data" : ""), subject);
  finding.level = level;
  if (is_text(start_)) {
    finding.line = 1 + dropped_lines_ + count_lines(std::string_view(window_).substr(0, at));
  } else {
    finding.offset = dropped_ + at;
  }
}

}  // namespace felloe::scan
