#include "codesign/command.hpp"

#include "base/file.hpp"
#include "base/user_command.hpp"

namespace felloe::codesign {

void sign_with_command(const Strings& files, const fs::path& folder, std::string line) {
  const fs::path list = folder.parent_path() / "list.txt";
  write_file(list, join(files, "\n") + "\n");
  if (!contains(line, "{files}") && !contains(line, "{list}") && !contains(line, "{folder}")) {
    line = std::string(trim(line)) + " {files}";
  }
  run_user_command(
      user_command(line,
                   {{"files", files}, {"list", {list.string()}}, {"folder", {folder.string()}}}),
      "the signing command");
}

}  // namespace felloe::codesign
