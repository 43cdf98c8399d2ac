#include "base/sealed_file.hpp"

#include "base/error.hpp"
#include "base/hash.hpp"
#include "base/text.hpp"

namespace felloe {

void write_sealed(const fs::path& file, std::string_view content) {
  try {
    write_file(file, fmt::format("{}\n{}", sha256(content).hex(), content));
  } catch (const std::exception&) {
    // The next reader finds no entry.
  }
}

std::optional<std::string> read_sealed(const fs::path& file) {
  std::string text;
  try {
    text = read_file(file);
  } catch (const Error&) {
    return std::nullopt;
  }
  const auto sealed = split_once(text, "\n");
  if (!sealed || sealed->first != sha256(sealed->second).hex()) return std::nullopt;
  text.erase(0, sealed->first.size() + 1);
  return text;
}

}  // namespace felloe
