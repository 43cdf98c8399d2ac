// The in-toto statement about a wheel, with SLSA provenance v1 as its predicate.
#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "base/format.hpp"

namespace felloe::provenance {

constexpr std::string_view in_toto_payload_type = "application/vnd.in-toto+json";

struct Subject {
  std::string name;
  std::string sha256;
};

// Without a build record, it says only that the signer had these bytes.
std::string make_statement(const Subject& wheel, const std::optional<fs::path>& record,
                           const std::string& builder);

// What a statement says about a wheel. A field is empty where it says nothing.
struct Provenance {
  std::string builder;
  std::string build;
  std::string source;
  std::string commit;
  bool dirty = false;
};

// Whether an in-toto statement of any kind names a file of this name and hash.
bool is_about(std::string_view statement, const Subject& wheel);

// Throws unless `statement` is SLSA provenance for a file of this name and hash.
Provenance read_statement(std::string_view statement, const Subject& wheel);

}  // namespace felloe::provenance
