#include "publish/symbol_server.hpp"

#include <algorithm>
#include <map>

#include "base/error.hpp"
#include "base/file_status.hpp"
#include "base/interrupt.hpp"
#include "base/parallel.hpp"

namespace felloe::publish {
namespace {

using Existing = store::Bucket::Existing;

std::uint64_t seconds_now() {
  return time_now() / one_second;
}

bool is_past(const std::string& mark) {
  const auto end = parse_number(fs::path(mark).filename().string());
  return end && *end < seconds_now();
}

bool is_entry(const std::string& name) {
  const Strings parts = split(name, "/");
  return parts.size() == 2 && !has(parts, "") && !has(parts, ".") && !has(parts, "..");
}

}  // namespace

void SymbolServer::plan(const fs::path& local, const std::string& entry,
                        std::optional<double> seconds) {
  if (!is_entry(entry) || !fs::is_directory(local / entry)) {
    throw Error(fmt::format("the symbols {} are missing", local / entry),
                "the same `felloe build` puts them back");
  }
  planned_.push_back({local, entry, seconds});
}

// The mark goes first, so that whatever an interrupt leaves behind expires too.
void SymbolServer::send() const {
  for (const Planned& item : planned_) {
    const std::string end =
        item.seconds ? std::to_string(seconds_now() + static_cast<std::uint64_t>(*item.seconds))
                     : "never";
    bucket_->put_text(fmt::format("retention/{}/{}", item.entry, end), "", Existing::keep);
    const Strings present = bucket_->list(item.entry);
    Strings missing;
    for (const auto& file : fs::recursive_directory_iterator(item.local / item.entry)) {
      const std::string name = file.path().lexically_relative(item.local).generic_string();
      if (file.is_regular_file() && !std::ranges::binary_search(present, name))
        missing.push_back(name);
    }
    parallel_for(missing.size(), [&](std::size_t i) {
      check_interrupt();
      bucket_->put(missing[i], item.local / missing[i], Existing::keep);
    });
  }
}

Strings SymbolServer::prune(bool dry_run) const {
  std::map<std::string, Strings> marks;
  for (const std::string& mark : bucket_->list("retention")) {
    const Strings parts = split(mark, "/");
    if (parts.size() == 4) marks[parts[1] + "/" + parts[2]].push_back(mark);
  }
  Strings expired;
  for (const auto& [entry, ends] : marks) {
    check_interrupt();
    if (!std::ranges::all_of(ends, is_past) ||
        std::ranges::count(planned_, entry, &Planned::entry) != 0)
      continue;
    // Another publisher may have renewed it since the first listing.
    if (bucket_->list("retention/" + entry) != ends) continue;
    expired.push_back(entry);
    if (dry_run) continue;
    for (const std::string& name : bucket_->list(entry)) bucket_->remove(name);
    for (const std::string& mark : ends) bucket_->remove(mark);
  }
  return expired;
}

}  // namespace felloe::publish
