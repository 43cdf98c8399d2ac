// Versions and version specifiers, as PEP 440 defines them. Numbers must fit in 64 bits.
#pragma once

#include <compare>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "base/text.hpp"

namespace felloe::wheel {

struct Version {
  enum class Phase { alpha, beta, candidate };
  struct Pre {
    Phase phase = Phase::alpha;
    std::uint64_t number = 0;
  };

  std::uint64_t epoch = 0;
  std::vector<std::uint64_t> release;
  std::optional<Pre> pre;
  std::optional<std::uint64_t> post;
  std::optional<std::uint64_t> dev;
  Strings local;  // normalised segments

  static Version parse(std::string_view text);
  static std::optional<Version> try_parse(std::string_view text);

  std::string text() const;  // the normal form
  bool is_prerelease() const { return pre || dev; }
  Version without_local() const;

  // 1.0 and 1.0.0 are equal.
  std::weak_ordering operator<=>(const Version& other) const;
  bool operator==(const Version& other) const { return (*this <=> other) == 0; }
};

// The normalised segments of a local version label such as "cu129" or "ROCm-6.1".
std::optional<Strings> parse_local_label(std::string_view label);

// Clauses such as ">=3.9,!=3.10.*,<4", all of which must hold. An empty set allows everything.
// Pre-releases are judged like any other version, since there is never a list to choose from.
class SpecifierSet {
 public:
  static SpecifierSet parse(std::string_view text);
  bool contains(const Version& version) const;

 private:
  struct Clause {
    std::string comparison;
    std::string text;
    Version version;
    bool wildcard = false;

    bool admits(const Version& candidate) const;
  };
  static std::optional<Clause> parse_clause(std::string_view text);

  std::vector<Clause> clauses_;
};

}  // namespace felloe::wheel
