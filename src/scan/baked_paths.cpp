#include "scan/baked_paths.hpp"

#include <algorithm>

#include "wrapper/settings.hpp"

namespace felloe::scan {
namespace {

constexpr std::size_t reach = 1024;  // how far a path or its string is followed, in each direction
constexpr std::size_t most_paths = 5;
constexpr std::size_t key_length = 16;  // of store::short_key()
constexpr std::string_view hex_digits = "0123456789abcdef";

// The folder by which a path is known.
struct Mark {
  std::size_t length = 0;
  std::string_view what;
};

bool is_path_character(char c) {
  return static_cast<unsigned char>(c) > ' ' && !contains("\"':;,=()<>[]{}\\|`", {&c, 1});
}

std::size_t end_of_path(std::string_view text, std::size_t at) {
  while (at < text.size() && is_path_character(text[at])) ++at;
  return at;
}

bool starts_with_key(std::string_view text) {
  return std::min(text.find_first_not_of(hex_digits), text.size()) == key_length;
}

// `text` starts with a slash.
std::optional<Mark> mark_at(std::string_view text) {
  constexpr std::string_view work = "the work folder of a felloe build", cache = "felloe's cache";
  const auto folder_end = [&](std::size_t from) {
    return std::min(text.find('/', from), end_of_path(text, from));
  };
  for (const std::string_view start : {"/felloe-", "/kept/"}) {
    if (text.starts_with(start) && starts_with_key(text.substr(start.size())))
      return Mark{start.size() + key_length, work};
  }
  if (constexpr std::string_view start = "/dependencies/"; text.starts_with(start)) {
    const std::size_t end = folder_end(start.size());
    if (starts_with_key(text.substr(start.size())) && text.substr(end).starts_with("/prefix"))
      return Mark{end, cache};
  }
  if (constexpr std::string_view start = "/prefixes/"; text.starts_with(start)) {
    const std::size_t end = folder_end(start.size());
    const std::size_t dash = text.rfind('-', end);
    if (dash != text.npos && starts_with_key(text.substr(dash + 1))) return Mark{end, cache};
  }
  for (const std::string_view start : {"/_h_env_placehold", "/_b_env_placehold",
                                       "/host_env_placehold", "/anaconda1anaconda2anaconda3"}) {
    if (text.starts_with(start)) return Mark{folder_end(1), "conda's placeholder for a prefix"};
  }
  return std::nullopt;
}

bool is_source_name(std::string_view path) {
  static const Strings endings = split_words(
      "*.c *.cc *.cpp *.cxx *.c++ *.h *.hh *.hpp *.hxx *.h++ *.inl *.inc *.ipp *.tcc *.tpp *.cu "
      "*.cuh *.hip *.f *.f90 *.f95 *.f03 *.s *.pyx *.pxd *.pxi *.go */include/*");
  return glob_match_any(endings, to_lower(path));
}

// `before` is what its string has in front of the path.
bool is_only_printed(std::string_view path, std::string_view before) {
  // Rust's strings follow each other with nothing between them.
  const bool is_rust_source = contains(path, "/src/") && contains(path, ".rs");
  const bool is_among_flags = before.starts_with('-') || contains(before, " -") ||
                              path.starts_with("-I") || path.starts_with("-L");
  return is_source_name(path) || is_rust_source || is_among_flags;
}

}  // namespace

// Generated source files name their inputs in comments, and bytecode names its source file.
BakedPathSearch::BakedPathSearch(const std::string& member)
    : is_wanted_(!glob_match_any({"*.c", "*.cpp", "*.pyc"}, member)) {}

void BakedPathSearch::feed(ByteView piece) {
  if (!is_wanted_) return;
  if (!is_binary_) is_binary_ = piece.text().find('\0') != std::string_view::npos;
  window_ += piece.text();
  if (window_.size() < 4 * reach) return;
  search(window_, next_, window_.size() - reach);
  window_.erase(0, window_.size() - 2 * reach);
  next_ = reach;
}

void BakedPathSearch::search_data(const PagedView& binary, ByteView data) {
  is_binary_ = true;
  std::size_t from = 0;
  binary.stream(data, [&](ByteView slice) {
    const std::size_t to = from + slice.size();
    search(data.text().substr(0, to + reach), from, to);
    from = to;
  });
}

void BakedPathSearch::search(std::string_view text, std::size_t from, std::size_t to) {
  for (std::size_t at = text.find('/', from); at < to && messages_.size() < most_paths;
       at = text.find('/', at + 1)) {
    const std::optional<Mark> mark = mark_at(text.substr(at, reach));
    if (!mark) continue;
    const std::size_t first = at - std::min(at, reach);
    const std::string_view near = text.substr(first, at - first + reach);
    std::size_t start = at - first;
    while (start > 0 && is_path_character(near[start - 1])) --start;
    const std::size_t rest = at - first + mark->length;
    const std::size_t end = end_of_path(near, rest);
    const std::string_view path = near.substr(start, end - start);
    if (contains(path, std::string(wrapper::recorded_work_folder) + "/")) continue;
    const std::size_t string_start = near.rfind('\0', start) + 1;
    if (is_binary_ == true &&
        is_only_printed(path, near.substr(string_start, start - string_start)))
      continue;

    const std::string below(near.substr(rest, end - rest));
    const std::string shown =
        mark->length > 64 ? fmt::format("{}...{}", path.substr(0, at - first - start + 17), below)
                          : std::string(path);
    messages_.try_emplace(
        below, fmt::format("holds {}, a path in {}, which no user has", shown, mark->what));
  }
}

void BakedPathSearch::finish(FindingCollector& collector) {
  search(window_, next_, window_.size());
  for (const auto& [below, message] : messages_) collector.add("FE7011", message, below);
}

}  // namespace felloe::scan
