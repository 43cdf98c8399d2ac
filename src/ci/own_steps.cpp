#include "ci/own_steps.hpp"

#include "base/file.hpp"
#include "recipe/node.hpp"

namespace felloe::ci {
namespace {

const Strings places =
    split_words("before-build after-build before-test after-test before-publish after-publish");

// The items are pasted into a list of the pipeline, so their own margin goes.
std::string list_items(const fs::path& file) {
  std::string text = read_file(file);
  if (text.starts_with("\xEF\xBB\xBF")) text.erase(0, 3);  // Windows editors start a file so
  Strings lines;
  std::optional<std::size_t> margin;
  std::size_t number = 0;
  for (const std::string& line : split_lines(text)) {
    ++number;
    const std::size_t indent = line.find_first_not_of(' ');
    const bool is_outer = !margin || indent <= *margin;
    if (trim(line).empty()) {
      lines.emplace_back();
    } else if (!is_outer) {
      lines.push_back(line.substr(*margin));
    } else if (line[indent] != '#' && trim(line) != "---") {
      const bool starts_item = trim(line) == "-" || trim(line).starts_with("- ");
      if (!starts_item || indent != margin.value_or(indent)) {
        throw Error(
            fmt::format("{}:{}: this file must be a YAML list of steps, in UTF-8", file, number),
            "start each step with \"- \", and leave out any `steps:` above them", ExitCode::usage);
      }
      margin = indent;
      lines.push_back(line.substr(indent));
    }
  }
  return std::string(trim(join(lines, "\n")));
}

}  // namespace

Variables read_own_steps(const recipe::Options& steps, Service service,
                         const fs::path& recipe_folder) {
  Variables found;
  for (const auto& [key, files] : steps) {
    const auto parts = split_once(key, ".");
    const std::string place(parts ? parts->second : key);
    if (!has(places, place) || (parts && !find_named<Service>(parts->first))) {
      throw Error(fmt::format("ci.steps has no place \"{}\"", key),
                  fmt::format("the places are {}, each perhaps after one of {} and a dot",
                              join(places, ", "), join(all_names<Service>(), ", ")),
                  ExitCode::usage);
    }
    if (parts && parts->first != name_of(service)) continue;
    std::string& text = found[identifier(place)];
    for (const std::string& file : files)
      text += (text.empty() ? "" : "\n") + list_items(recipe_folder / file);
  }
  return found;
}

}  // namespace felloe::ci
