#include "source/output_folder.hpp"

#include <algorithm>

#include "base/text.hpp"

namespace felloe::source {
namespace {

bool is_there(const fs::path& path) {
  std::error_code unreadable;
  return fs::exists(path, unreadable);
}

bool is_marked(const fs::path& folder) {
  return is_there(folder / output_mark);
}

// Whether `name` is one of those that felloe uses for itself in an output folder.
bool is_reserved(std::string_view name) {
  static const Strings records{".felloe",        "run.json",   "report.html",
                               "publications/*", "*.whl.json", std::string("*") + further_file_mark,
                               "*.intoto.jsonl"};
  static const Strings build_ids{"[cp]p3*-*linux_*", "[cp]p3*-win_*"};
  const auto parts = split_once(name, "/");
  if (!parts) return false;
  const auto [folder, rest] = *parts;
  if (folder == "records") return glob_match_any(records, rest);
  if (folder == "symbols") return rest.starts_with("buildid/");
  return folder == "extras" && contains(rest, "/") &&
         glob_match_any(build_ids, rest.substr(0, rest.find('/')));
}

// `top` ends in a slash. The disk is only asked about names that felloe may have made.
bool is_delivered_file(std::string_view top, std::string_view name) {
  constexpr std::string_view statement = ".intoto.jsonl";
  const bool is_unfinished = name.substr(name.rfind('/') + 1).starts_with(".partial-");
  if (is_unfinished || is_reserved(name)) return is_marked(std::string(top));
  if (name.ends_with(statement)) name.remove_suffix(statement.size());
  const bool may_be_released = name.ends_with(".whl") || name.ends_with(".tar.gz") ||
                               contains(fmt::format("/{}", name), "/artifacts/");
  if (!may_be_released || !is_marked(std::string(top))) return false;
  return is_there(fmt::format("{}records/{}.json", top, name)) ||
         is_there(fmt::format("{}records/{}{}", top, name, further_file_mark));
}

// A folder that felloe made stays behind when its wheels move on or are deleted.
bool is_delivered_empty_folder(std::string_view top, std::string_view name) {
  const std::string_view first = name.substr(0, name.find('/'));
  return (first == "records" || first == "pending" || first == "untested" ||
          is_reserved(fmt::format("{}/", name)) ||
          is_there(fmt::format("{}records/{}", top, name))) &&
         is_marked(std::string(top));
}

// Whether `holds` is true of any folder above `path`, and the rest of the path.
bool holds_for_a_folder_above(std::string_view path,
                              bool (*holds)(std::string_view top, std::string_view name)) {
  for (std::size_t at = path.find('/'); at != path.npos; at = path.find('/', at + 1)) {
    if (holds(path.substr(0, at + 1), path.substr(at + 1))) return true;
  }
  return false;
}

}  // namespace

bool is_in_output_folder(const fs::path& folder) {
  const auto top_is_marked = [](std::string_view top, std::string_view /*name*/) {
    return is_marked(std::string(top));
  };
  return holds_for_a_folder_above(fs::absolute(folder).lexically_normal().generic_string() + "/",
                                  top_is_marked);
}

bool is_felloe_output(const fs::path& path) {
  std::string text = fs::absolute(path).lexically_normal().generic_string();
  if (text.ends_with('/')) text.pop_back();
  std::error_code error;
  if (!fs::is_directory(fs::symlink_status(path, error)))
    return holds_for_a_folder_above(text, is_delivered_file);

  if (!is_in_output_folder(path)) return false;
  const std::vector<fs::path> children(fs::directory_iterator(path, error),
                                       fs::directory_iterator{});
  if (error) return false;
  if (children.empty()) return holds_for_a_folder_above(text, is_delivered_empty_folder);
  return std::ranges::all_of(children, is_felloe_output);
}

}  // namespace felloe::source
