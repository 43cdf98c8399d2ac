// Compares two versions of one member: a binary by its sections, and text by its lines.
#include <algorithm>
#include <map>
#include <numeric>
#include <unordered_map>

#include "diff/diff.hpp"
#include "diff/outline.hpp"
#include "zip/format.hpp"

namespace felloe::diff {
namespace {

constexpr std::uint64_t largest_text = 16'000'000;
constexpr std::size_t longest_line = 200;
constexpr std::size_t shortest_string = 6;

bool is_printable(char c) {
  return c >= ' ' && c < 0x7f;
}

// The printable string around an offset, which is often the path or date that differs.
std::string string_around(std::string_view bytes, std::size_t at) {
  std::size_t first = at;
  std::size_t end = at;
  while (first > 0 && at - first < 60 && is_printable(bytes[first - 1])) --first;
  while (end < bytes.size() && end - at < 40 && is_printable(bytes[end])) ++end;
  return std::string(bytes.substr(first, end - first));
}

std::string describe_difference(std::string_view before, std::string_view after) {
  const std::size_t at = std::ranges::mismatch(before, after).in1 - before.begin();
  std::string out = fmt::format("from offset {:#x}", at);
  if (before.size() == after.size()) {
    const std::uint64_t count =
        std::inner_product(before.begin() + at, before.end(), after.begin() + at, std::uint64_t{0},
                           std::plus(), std::not_equal_to());
    out = fmt::format("{} {}", count_of(count, "byte differs", "bytes differ"), out);
  } else {
    out = "differs " + out;
  }
  const std::string old_string = string_around(before, at);
  const std::string new_string = string_around(after, at);
  if (std::min(old_string.size(), new_string.size()) < shortest_string) return out;
  return fmt::format("{}: \"{}\" → \"{}\"", out, old_string, new_string);
}

std::vector<PartChange> compare_parts(const std::vector<Part>& before,
                                      const std::vector<Part>& after) {
  std::map<std::string_view, const Part*> unpaired;
  for (const Part& part : before) unpaired[part.name] = &part;
  std::vector<PartChange> changes;
  for (const Part& part : after) {
    const auto found = unpaired.extract(part.name);
    const Part* old = found ? found.mapped() : nullptr;
    if (old == nullptr) {
      changes.push_back({part.name, std::nullopt, part.size});
    } else if (old->bytes.text() != part.bytes.text()) {
      changes.push_back({part.name, old->size, part.size,
                         describe_difference(old->bytes.text(), part.bytes.text())});
    } else if (old->size != part.size) {
      changes.push_back({part.name, old->size, part.size});
    }
  }
  for (const auto& [name, part] : unpaired)
    changes.push_back({part->name, part->size, std::nullopt});
  return changes;
}

// In their order; a line that comes twice counts twice.
Strings lines_only_in(const Strings& lines, const Strings& others) {
  std::unordered_map<std::string_view, std::int64_t> counts;
  for (const std::string& line : others) ++counts[line];
  Strings only;
  for (const std::string& line : lines) {
    if (counts[line]-- > 0) continue;
    only.push_back(zip::printable(line.substr(0, longest_line)) +
                   (line.size() > longest_line ? "..." : ""));
  }
  return only;
}

bool is_text(ByteView bytes) {
  return bytes.size() <= largest_text && bytes.text().find('\0') == std::string_view::npos;
}

}  // namespace

ContentChange compare_content(ByteView before, ByteView after) {
  ContentChange change;
  const auto compare_lines = [&](const Strings& old_lines, const Strings& new_lines) {
    change.removed = lines_only_in(old_lines, new_lines);
    change.added = lines_only_in(new_lines, old_lines);
  };
  const auto old_binary = outline_of(before);
  const auto new_binary = old_binary ? outline_of(after) : std::nullopt;
  if (new_binary) {
    change.sections = compare_parts(old_binary->sections, new_binary->sections);
    change.gpu_targets = compare_parts(old_binary->gpu_targets, new_binary->gpu_targets);
    compare_lines(old_binary->facts, new_binary->facts);
    if (!change.sections.empty()) return change;
    change.detail = "outside its sections, ";
  } else if (is_text(before) && is_text(after)) {
    compare_lines(split_lines(before.text()), split_lines(after.text()));
    if (change.removed != change.added) return change;
    if (change.added.empty())
      change.detail = "the same lines in another order or with other endings; ";
  }
  change.detail += describe_difference(before.text(), after.text());
  return change;
}

}  // namespace felloe::diff
