#include "wheel/input.hpp"

#include <algorithm>
#include <set>

#include "base/error.hpp"
#include "base/parallel.hpp"
#include "wheel/metadata.hpp"
#include "wheel/record.hpp"
#include "wheel/version.hpp"

namespace felloe::wheel {
namespace {

std::string_view name_of(const ArchivedContent& member) {
  return member.entry()->name;
}

Digest digest_of(const zip::Entry& entry) {
  Sha256 hash;
  within(entry.name, [&] { zip::unpack(entry, [&](ByteView piece) { hash.update(piece); }); });
  return hash.finish();
}

// "a", or "a and 2 other files".
std::string summarise(const Strings& names) {
  if (names.size() == 1) return names[0];
  return fmt::format("{} and {}", names[0], count_of(names.size() - 1, "other file"));
}

}  // namespace

Input::Input(const fs::path& path)
    : origin_(path), name_(WheelName::parse(path.filename().string())) {
  try {
    read_members();
    check_folders();
    find_dist_info();
    read_hashes();
    check_metadata();
  } catch (const Error& error) {
    // A member's errors already name the wheel, since a member may be read at any time.
    if (std::string_view(error.what()).starts_with(path.string() + ": ")) throw;
    throw error.within(path.string());
  }
}

void Input::read_members() {
  std::optional<Digest> previous;  // known only while a name repeats
  for (zip::Entry& entry : zip::read_entries({bytes(), true})) {
    if (members_.empty() || name_of(members_.back()) != entry.name) {
      members_.emplace_back(origin_, std::move(entry));
      previous.reset();
      continue;
    }
    if (!previous) previous = digest_of(*members_.back().entry());
    if (*previous != digest_of(entry)) {
      fail("{}: the archive has this name more than once, with different content", entry.name);
    }
  }
}

void Input::check_folders() {
  for (const ArchivedContent& member : members_) {
    const std::string as_folder = member.entry()->name + '/';
    const auto next = std::ranges::lower_bound(members_, as_folder, {}, name_of);
    if (next != members_.end() && name_of(*next).starts_with(as_folder)) {
      fail("{} is both a file and the folder of {}", name_of(member), name_of(*next));
    }
  }
}

void Input::find_dist_info() {
  std::set<std::string_view> folders;
  for (const ArchivedContent& member : members_) {
    const auto halves = split_once(name_of(member), "/");
    if (halves && halves->first.ends_with(".dist-info")) folders.insert(halves->first);
  }
  if (folders.empty()) fail("it is not a wheel: it has no .dist-info folder");
  if (folders.size() > 1) {
    fail("it has more than one .dist-info folder: {} and {}", *folders.begin(), *folders.rbegin());
  }
  dist_info_ = *folders.begin();
  if (!normalize_name(dist_info_).starts_with(normalize_name(name_.distribution) + "-")) {
    fail("its file name says {}, but it holds {}", name_.distribution, dist_info_);
  }
}

void Input::read_hashes() {
  record_ = &require("RECORD", largest_record);
  Strings missing;
  read_record(record_->view().bytes.text(), [&](RecordRow row) {
    ArchivedContent* member = find(row.path);
    if (member == nullptr) member = find(zip::clean_name(row.path));
    // Rows without a hash stand for folders, and for files that an installer will make.
    if (row.hash.empty() || row.path.ends_with('/')) return;
    if (member == nullptr) {
      if (missing.size() < zip::most_members) missing.push_back(missing.empty() ? row.path : "");
    } else if (!member->recorded_hash().empty() && member->recorded_hash() != row.hash) {
      fail("it gives {} a second, different hash", name_of(*member));
    } else if (member != record_) {
      if (!row.size.empty() && parse_number(trim(row.size)) != member->size()) {
        throw Error(fmt::format("{} does not match its hash and size in RECORD: it has {}, not {}",
                                name_of(*member), count_of(member->size(), "byte"),
                                zip::printable(row.size)),
                    std::string(stale_record_hint));
      }
      member->set_recorded_hash(std::move(row.hash));
    }
  });
  if (!missing.empty()) fail("RECORD lists {}, which the archive lacks", summarise(missing));

  Strings unlisted;
  for (const ArchivedContent& member : members_) {
    if (member.recorded_hash().empty() && !is_about_record(name_of(member))) {
      unlisted.emplace_back(name_of(member));
    }
  }
  if (!unlisted.empty()) {
    warnings_.push_back("RECORD has no hash for " + summarise(unlisted));
  }
}

void Input::check_metadata() {
  const auto read = [&](std::string_view file) {
    return Metadata::parse(require(file, largest_metadata).view().bytes.text());
  };
  const auto format = Version::try_parse(read("WHEEL").get("Wheel-Version").value_or(""));
  if (!format) fail("its WHEEL file has no valid Wheel-Version");
  if (format->release[0] > 1) fail("it has Wheel-Version {}; only 1.x is known", format->text());

  const Metadata metadata = read("METADATA");
  const auto distribution = metadata.get("Name");
  const auto version = Version::try_parse(metadata.get("Version").value_or(""));
  if (!distribution || !version) fail("its METADATA lacks a Name or a valid Version");
  if (normalize_name(*distribution) != normalize_name(name_.distribution)) {
    fail("its file name says {}, but its METADATA says {}", name_.distribution,
         zip::printable(*distribution));
  }
  if (version->without_local() != Version::parse(name_.version).without_local()) {
    warnings_.push_back("its METADATA gives another version, " + version->text());
  }
}

void Input::check_members(ArchivedContent::Keep keep) const {
  // Large members go first, so that no core is left alone with one at the end. Small ones go in
  // the order of the archive's names.
  std::vector<const ArchivedContent*> order;
  for (const ArchivedContent& member : members_) order.push_back(&member);
  std::ranges::stable_sort(order, std::greater(), [](const auto* m) { return m->size() >> 20; });
  parallel_for(order.size(), [&](std::size_t i) { order[i]->load(keep); });
}

bool Input::is_about_record(std::string_view name) const {
  if (!name.starts_with(dist_info_)) return false;
  name.remove_prefix(dist_info_.size());
  return name == "/RECORD" || name == "/RECORD.jws" || name == "/RECORD.p7s";
}

ArchivedContent* Input::find(std::string_view name) {
  const auto found = std::ranges::lower_bound(members_, name, {}, name_of);
  return found != members_.end() && name_of(*found) == name ? &*found : nullptr;
}

ArchivedContent& Input::require(std::string_view file, std::uint64_t limit) {
  ArchivedContent* member = find(fmt::format("{}/{}", dist_info_, file));
  if (member == nullptr) fail("{}/{} is missing", dist_info_, file);
  if (member->size() > limit) {
    fail("{} has {}, and the limit is {}", name_of(*member), format_size(member->size()),
         format_size(limit));
  }
  return *member;
}

}  // namespace felloe::wheel
