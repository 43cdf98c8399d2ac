// A difference between wheels, as text and as JSON.
#include <algorithm>

#include "base/json.hpp"
#include "diff/diff.hpp"

namespace felloe::diff {
namespace {

constexpr std::size_t most_lines = 10;
constexpr std::size_t most_members = 200;
constexpr std::size_t most_grown = 5;

std::string_view kind_of(const MemberChange& change) {
  if (change.old_name.empty()) return "added";
  if (change.new_name.empty()) return "removed";
  return change.content || change.old_name == change.new_name ? "changed" : "renamed";
}

const std::string& name_of(const MemberChange& change) {
  return change.new_name.empty() ? change.old_name : change.new_name;
}

std::int64_t growth(std::optional<std::uint64_t> before, std::optional<std::uint64_t> after) {
  return static_cast<std::int64_t>(after.value_or(0) - before.value_or(0));
}

std::string signed_size(std::int64_t size) {
  return (size < 0 ? "-" : "+") + format_size(std::abs(size));
}

std::string sizes(std::uint64_t before, std::uint64_t after) {
  if (before == after) return format_size(after);
  return fmt::format("{} → {} ({})", format_size(before), format_size(after),
                     signed_size(growth(before, after)));
}

std::string size_change(const PartChange& part) {
  if (!part.old_size) return "added, " + format_size(*part.new_size);
  if (!part.new_size) return "removed, " + format_size(*part.old_size);
  return sizes(*part.old_size, *part.new_size);
}

std::string render_parts(std::string_view noun, const std::vector<PartChange>& parts) {
  std::string out;
  for (const PartChange& part : parts) {
    out += fmt::format("    {} {}: {}{}{}\n", noun, part.name, size_change(part),
                       part.detail.empty() ? "" : "; ", part.detail);
  }
  return out;
}

std::string render_lines(char sign, const Strings& lines, bool everything) {
  const std::size_t shown = everything ? lines.size() : std::min(lines.size(), most_lines);
  std::string out;
  for (std::size_t i = 0; i < shown; ++i) out += fmt::format("    {} {}\n", sign, lines[i]);
  if (shown < lines.size()) out += fmt::format("    {} and {} more\n", sign, lines.size() - shown);
  return out;
}

std::string render_member(const MemberChange& change, bool everything) {
  if (change.old_name.empty() || change.new_name.empty()) {
    return fmt::format("{:<8}{}  {}\n", kind_of(change), name_of(change),
                       format_size(change.old_size + change.new_size));
  }
  const std::string from = change.old_name != change.new_name ? change.old_name + " → " : "";
  std::string out = fmt::format("{:<8}{}{}  {}\n", kind_of(change), from, change.new_name,
                                sizes(change.old_size, change.new_size));
  if (change.old_mode != change.new_mode)
    out += fmt::format("    mode {:o} → {:o}\n", change.old_mode, change.new_mode);
  if (!change.content) return out;
  const ContentChange& content = *change.content;
  out += render_parts("section", content.sections) + render_parts("GPU code", content.gpu_targets);
  out +=
      render_lines('-', content.removed, everything) + render_lines('+', content.added, everything);
  return content.detail.empty() ? out : out + "    " + content.detail + '\n';
}

std::string render_growth(std::vector<const MemberChange*> changes) {
  const auto grown = [](const auto* change) { return growth(change->old_size, change->new_size); };
  std::erase_if(changes, [&](const MemberChange* change) { return grown(change) <= 0; });
  std::ranges::stable_sort(changes, std::greater(), grown);
  changes.resize(std::min(changes.size(), most_grown));
  std::string out = changes.empty() ? "" : "grew most:\n";
  for (const MemberChange* change : changes) {
    out += fmt::format("  {:>10}  {}", signed_size(grown(change)), name_of(*change));
    if (change->content && !change->content->sections.empty()) {
      const PartChange& part = *std::ranges::max_element(change->content->sections, {},
                                                         [&](const auto& p) { return grown(&p); });
      if (grown(&part) > 0) out += fmt::format(" ({} in {})", signed_size(grown(&part)), part.name);
    }
    out += '\n';
  }
  return out;
}

Json parts_json(const std::vector<PartChange>& parts) {
  Json list = Json::array();
  for (const PartChange& part : parts) {
    Json& json = list.append();
    json["name"] = part.name;
    json["old_size"] = part.old_size;
    json["new_size"] = part.new_size;
    if (!part.detail.empty()) json["detail"] = part.detail;
  }
  return list;
}

Json member_json(const MemberChange& change) {
  Json json;
  json["name"] = name_of(change);
  json["change"] = kind_of(change);
  json["growth"] = growth(change.old_size, change.new_size);
  const auto add_side = [&](const char* key, const std::string& name, std::uint64_t size,
                            unsigned mode) {
    if (name.empty()) return;
    json[key]["name"] = name;
    json[key]["size"] = size;
    json[key]["mode"] = fmt::format("{:o}", mode);
  };
  add_side("old", change.old_name, change.old_size, change.old_mode);
  add_side("new", change.new_name, change.new_size, change.new_mode);
  if (!change.content) return json;
  json["sections"] = parts_json(change.content->sections);
  json["gpu_targets"] = parts_json(change.content->gpu_targets);
  json["removed"] = change.content->removed;
  json["added"] = change.content->added;
  if (!change.content->detail.empty()) json["detail"] = change.content->detail;
  return json;
}

}  // namespace

std::string render(const WheelDiff& diff, bool everything) {
  if (diff.identical)
    return fmt::format("{} and {} are identical\n", diff.before.file, diff.after.file);
  std::string out = fmt::format("--- {}\n+++ {}\n", diff.before.file, diff.after.file);
  std::vector<const MemberChange*> changes;
  for (const MemberChange& change : diff.members) changes.push_back(&change);
  // The metadata and the binaries go first, so that they are shown even if the list is cut short.
  std::stable_partition(changes.begin(), changes.end(), [](const MemberChange* change) {
    return contains(name_of(*change), ".dist-info/") ||
           (change->content && !change->content->sections.empty());
  });
  const std::size_t shown = everything ? changes.size() : std::min(changes.size(), most_members);
  for (std::size_t i = 0; i < shown; ++i) out += render_member(*changes[i], everything);
  if (shown < changes.size())
    out += fmt::format("and {} more; -v shows all\n", changes.size() - shown);
  for (const std::string& note : diff.archive) out += fmt::format("archive {}\n", note);
  out += render_growth(changes);

  Strings counts;
  for (const std::string_view kind : {"added", "removed", "changed", "renamed"}) {
    const auto count = std::ranges::count(diff.members, kind, kind_of);
    if (count > 0) counts.push_back(fmt::format("{} {}", count, kind));
  }
  counts.push_back(fmt::format("{} the same", diff.unchanged_members));
  return out + fmt::format("members: {}\nsize: {}; unpacked: {}\n", join(counts, ", "),
                           sizes(diff.before.size, diff.after.size),
                           sizes(diff.before.unpacked_size, diff.after.unpacked_size));
}

Json to_json(const WheelDiff& diff) {
  Json json;
  json["version"] = 1;
  json["identical"] = diff.identical;
  for (const auto& [key, side] : {std::pair("old", diff.before), {"new", diff.after}}) {
    json[key]["file"] = side.file;
    json[key]["size"] = side.size;
    json[key]["unpacked_size"] = side.unpacked_size;
  }
  json["unchanged_members"] = diff.unchanged_members;
  json["members"] = Json::array();
  for (const MemberChange& change : diff.members) json["members"].push_back(member_json(change));
  json["archive"] = diff.archive;
  return json;
}

}  // namespace felloe::diff
