#include "scan/archive.hpp"

#include <algorithm>

#include "base/error.hpp"
#include "base/interrupt.hpp"
#include "wheel/input.hpp"
#include "zip/inflate.hpp"

namespace felloe::scan {

Archive::Archive(const fs::path& wheel, ByteView all)
    : path(wheel), bytes(all), entries(zip::read_entries({all, true})) {
  for (const zip::Entry& entry : entries) {
    const std::string_view folder = std::string_view(entry.name).substr(0, entry.name.find('/'));
    if (dist_info.empty() && folder.ends_with(".dist-info")) dist_info = folder;
  }
  try {
    const std::string rows = text(dist_info + "/RECORD", wheel::largest_record).value_or("");
    wheel::read_record(rows, [&](wheel::RecordRow row) {
      const std::string name = find(row.path) != nullptr ? row.path : zip::clean_name(row.path);
      record.emplace(name, std::move(row));
    });
  } catch (const Error&) {
    check_interrupt();  // the index rules report what is wrong
  }
}

const zip::Entry* Archive::find(std::string_view name) const {
  const auto found = std::ranges::lower_bound(entries, name, std::less<>(), &zip::Entry::name);
  return found != entries.end() && found->name == name ? &*found : nullptr;
}

std::optional<std::string> Archive::text(std::string_view name, std::uint64_t limit) const {
  const zip::Entry* entry = find(name);
  if (entry == nullptr || entry->size > limit) return std::nullopt;
  std::string content;
  try {
    zip::unpack(*entry, [&](ByteView piece) { content += piece.text(); });
  } catch (const Error&) {
    check_interrupt();
    return std::nullopt;
  }
  return content;
}

Strings Archive::sboms() const {
  const std::string folder = dist_info + "/sboms/";
  Strings names;
  for (const zip::Entry& entry : entries) {
    if (entry.name.starts_with(folder)) names.push_back(entry.name);
  }
  return names;
}

}  // namespace felloe::scan
