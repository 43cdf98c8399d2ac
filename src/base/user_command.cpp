#include "base/user_command.hpp"

#include "base/error.hpp"

namespace felloe {

std::string fill_words(std::string_view line, const std::map<std::string, Strings>& words,
                       std::string (*quote)(std::string_view)) {
  std::string filled;
  for (std::size_t at = 0; at < line.size(); ++at) {
    const std::size_t end = line[at] == '{' ? line.find('}', at) : line.npos;
    const auto found =
        end == line.npos ? words.end() : words.find(std::string(line.substr(at + 1, end - at - 1)));
    if (found == words.end()) {
      filled += line[at];
      continue;
    }
    Strings quoted;
    for (const std::string& word : found->second) quoted.push_back(quote(word));
    filled += join(quoted, " ");
    at = end;
  }
  return filled;
}

void run_user_command(const Command& command, std::string_view what) {
  std::string output;
  const Exit exit = run_process(command, [&](std::string_view part) { output += part; });
  if (exit.ok()) return;
  Strings lines{fmt::format("{} {}", what, exit.describe())};
  extend(lines, split_lines(trim(output)));
  throw Error(join(lines, "\n  "));
}

}  // namespace felloe
