#include "repair/prefix_paths.hpp"

#include <algorithm>

#include "base/data_file.hpp"
#include "base/error.hpp"
#include "linkage/paths.hpp"

namespace felloe::repair {
namespace {

constexpr std::size_t placeholder_length = 255;
constexpr std::string_view path_ends = " \t\n:;,\"')";
// What a file has for a path into the wheel, until the library is loaded.
constexpr std::string_view nowhere = "/nonexistent";

// What is left of `path` below `folder`, with its first slash. Both start with one, or are empty.
std::optional<std::string> rest_below(const std::string& path, const std::string& folder) {
  if (path != folder && !path.starts_with(folder + "/")) return std::nullopt;
  return path.substr(folder.size());
}

struct SystemPlace {
  Strings paths;
  bool is_data = false;
};

SystemPlace system_place(const std::string& path) {
  static const Json table = read_data_file("prefix_paths.toml");
  for (const Json& row : table.at("place").elements()) {
    for (const std::string& covered : row.at("paths").get<Strings>()) {
      const auto rest = rest_below(path, covered.empty() ? "" : "/" + covered);
      if (!rest) continue;
      SystemPlace place{row.at("system").get<Strings>(), row.value("is-data", false)};
      for (std::string& system : place.paths) system += *rest;
      return place;
    }
  }
  fail("prefix_paths.toml has no row for {}", path);
}

// A library may name a folder above the data, or leave an ending such as ".mgc" out. The prefix's
// own folders, such as `share`, hold far more than that data.
std::optional<std::string> place_in_wheel(const std::string& path, const BundledData& data) {
  const std::string bundled = "/" + data.path;
  if (const auto rest = rest_below(path, bundled)) return data.target + *rest;
  if (std::ranges::count(path, '/') < 2 || !bundled.starts_with(path)) return std::nullopt;
  const std::string ending = bundled.substr(path.size());
  const bool continues = path.ends_with('/') || ending.starts_with('/') || ending.starts_with('.');
  if (!continues || !data.target.ends_with(ending)) return std::nullopt;
  return data.target.substr(0, data.target.size() - ending.size());
}

class Planner {
 public:
  Planner(const fs::path& prefix, const std::vector<BundledData>& bundled, Padding padding)
      : prefix_(prefix.string()), bundled_(bundled), padding_(padding) {}

  PrefixPaths plan(std::string_view bytes) {
    if (prefix_.size() > placeholder_length) return {};
    for (std::size_t at = bytes.find(prefix_); at != bytes.npos; at = bytes.find(prefix_, at)) {
      const std::size_t end = std::min(bytes.find('\0', at), bytes.size());
      const Strings parts = split(bytes.substr(at, end - at), prefix_);
      const std::size_t padding = (parts.size() - 1) * (placeholder_length - prefix_.size()) + 1;
      const std::string_view behind = bytes.substr(end, padding);
      if (behind.size() == padding && behind.find_first_not_of('\0') == behind.npos) {
        const std::size_t start = bytes.rfind('\0', at) + 1;
        const std::string whole = replace_all(bytes.substr(start, end - start), prefix_, "");
        add_string({.offset = at, .room = end - at + padding}, parts, contains(whole, " "));
      }
      at = end;
    }
    return std::move(result_);
  }

 private:
  // Each of `parts` but the first follows a prefix. A sentence, such as a record of the compiler's
  // flags, is only there to be printed.
  void add_string(PrefixString string, const Strings& parts, bool is_sentence) {
    std::string loaded;
    for (std::size_t i = 1; i < parts.size(); ++i) {
      const std::size_t length = parts[i].starts_with('/')
                                     ? std::min(parts[i].find_first_of(path_ends), parts[i].size())
                                     : 0;
      const std::string path = parts[i].substr(0, length);
      const std::string rest = parts[i].substr(length);
      if (const auto place = bundled_place(path)) {
        string.text += fmt::format("{}{}{}", nowhere, path, rest);
        loaded += fmt::format("{}/{}{}", libraries_folder_mark, *place, rest);
        continue;
      }
      const SystemPlace system = system_place(path);
      string.text += system.paths.front() + rest;
      loaded += system.paths.front() + rest;
      if (is_sentence) continue;
      if (system.is_data) note_lost(path, system.paths.front());
      if (system.paths.size() == 1 || parts.size() > 2) continue;
      for (const std::string& choice : system.paths)
        string.choices.push_back({choice, choice + rest});
    }
    if (loaded != string.text) string.choices = {{"", loaded}};
    if (padding_ == Padding::slashes && !is_sentence)
      string.text.insert(0, string.room - 1 - string.text.size(), '/');
    result_.strings.push_back(std::move(string));
  }

  std::optional<std::string> bundled_place(const std::string& path) {
    std::optional<std::string> first;
    for (const BundledData& data : bundled_) {
      const auto place = place_in_wheel(path, data);
      if (place) result_.used_data.push_back(data.path);
      if (!first) first = place;
    }
    return first;
  }

  // Where the prefix has nothing, the library found nothing there during the build either. The
  // prefix itself and a folder such as `lib` are no data.
  void note_lost(std::string path, const std::string& system) {
    while (path.ends_with('/')) path.pop_back();
    if (std::ranges::count(path, '/') < 2) return;
    const fs::path named = prefix_ + path;
    std::error_code absent;
    if (fs::is_directory(named, absent) && fs::is_empty(named, absent)) return;
    for (const fs::path& file : linkage::children_of(named.parent_path())) {
      if (file != named && (file.parent_path() / file.stem()) != named) continue;
      const std::string found = file.lexically_relative(prefix_).generic_string();
      if (std::ranges::count(result_.lost, found, &LostData::path) == 0)
        result_.lost.push_back({found, system});
      return;
    }
  }

  std::string prefix_;
  const std::vector<BundledData>& bundled_;
  Padding padding_;
  PrefixPaths result_;
};

}  // namespace

Edit PrefixPaths::edit() const {
  Edit edit;
  for (const PrefixString& string : strings) {
    Bytes bytes(string.text.begin(), string.text.end());
    bytes.resize(string.room);
    edit.patches.push_back({string.offset, std::move(bytes)});
  }
  return edit;
}

PrefixPaths plan_prefix_paths(ByteView library, const fs::path& prefix,
                              const std::vector<BundledData>& bundled, Padding padding) {
  return Planner(prefix, bundled, padding).plan(library.text());
}

}  // namespace felloe::repair
