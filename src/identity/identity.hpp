// Identity: what a wheel is called, which version it is, and what it requires.
//
// In a build this comes before repair, which names the folder of bundled libraries after the
// distribution and checks that the wheels it links to are required. On a repaired wheel that folder
// keeps its name, since the binaries point at it.
#pragma once

#include <cstdint>
#include <string>

#include "base/text.hpp"

namespace felloe::wheel {
class Wheel;
}

namespace felloe::identity {

// Whatever is empty stays as the wheel has it. The changes apply in the order of the fields.
struct IdentityOptions {
  std::string name;
  std::string version;
  // Digits or a date such as 2026-03-01, which become the version's `.dev` number.
  std::string nightly;
  bool drop_local_version = false;
  std::string local_version;  // takes the place of any label that the version has
  std::string build_tag;

  // Each gives its versions to the requirements of its name, and is added unless one of those holds
  // with no extra.
  Strings pinned_requirements;
  Strings remove_requirements;  // names of distributions
  // "NEW", for the requirements with its name, or "OLD -> NEW", for those named OLD.
  // Each keeps its marker and extras, unless NEW has its own.
  Strings replace_requirements;
  Strings add_requirements;

  bool operator==(const IdentityOptions&) const = default;
};

// Throws a usage error for a value that could suit no wheel, so that a plan can refuse it.
void check_identity(const IdentityOptions& options);

// Only adds edits to `wheel`, and reads neither the clock nor the environment. Returns warnings.
Strings apply_identity(wheel::Wheel& wheel, const IdentityOptions& options);

// The day of a moment in UTC, as a value for `nightly`: "20260301".
std::string nightly_stamp(std::int64_t seconds_since_1970);

}  // namespace felloe::identity
