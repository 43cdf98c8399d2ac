// What the fuzz targets share. An Error is the right answer to bad input. Any other exception, a
// sanitizer's report, a broken promise, and too much time or memory are findings.
#pragma once

#include "base/bytes.hpp"
#include "base/error.hpp"

namespace felloe::fuzz {

// Each target defines this. It may throw Error.
void run(ByteView input);

// Whether `work` got through without an Error.
template <typename Work>
bool accepts(Work work) {
  try {
    work();
    return true;
  } catch (const Error&) {
    return false;
  }
}

void require(bool holds, const char* promise);

// For work that has no reason to fail, such as reading what felloe wrote.
template <typename Work>
auto must(const char* promise, Work work) {
  try {
    return work();
  } catch (const Error& error) {
    require(false, fmt::format("{}: {}", promise, error.what()).c_str());
    throw;
  }
}

// Follows from the input, for choices that the format has no room for.
std::uint32_t dice(ByteView input);

// Lasts as long as the process.
const fs::path& scratch_folder();

}  // namespace felloe::fuzz
