#include "store/usable_folder.hpp"

#include "base/error.hpp"
#include "base/file_status.hpp"
#include "base/os.hpp"

namespace felloe::store {
namespace {

std::string describe_character(char character) {
  if (character == ':') return "a colon";
  if (character == ';') return "a semicolon";
  if (character == ' ') return "a space";
  if (character == '\n' || character == '\r') return "a line break";
  return fmt::format("the character {}", character);
}

// The first of `characters` in the path, described.
std::optional<std::string> find_character(const fs::path& folder, const std::string& characters) {
  const std::string text = folder.relative_path().generic_string();
  const std::size_t at = text.find_first_of(characters);
  if (at == std::string::npos) return std::nullopt;
  return describe_character(text[at]);
}

}  // namespace

void check_usable(const fs::path& folder, std::string_view setting) {
  if (const auto found = find_character(folder, std::string(path_list_separator) + "\n\r")) {
    throw Error(fmt::format("jobs cannot work in {}: its path has {}, which splits lists of paths "
                            "such as PATH",
                            folder, *found),
                fmt::format("set {} to a folder whose real path has none", setting));
  }
  if (!can_run_programs_in(folder)) {
    throw Error(fmt::format("jobs cannot work in {}: its file system is mounted noexec, so no "
                            "program there can run",
                            folder),
                fmt::format("set {} to a folder on another file system", setting));
  }
}

std::string hint_on_spelling(const fs::path& folder, std::string_view setting) {
  const auto found = find_character(folder, " \t;,=$\"'`\\#%&|<>()[]*?");
  if (!found) return "";
  return fmt::format(
      "{} has {}, which some build tools misread; if the log complains of that path, set {} to a "
      "plainer one",
      folder, *found, setting);
}

}  // namespace felloe::store
