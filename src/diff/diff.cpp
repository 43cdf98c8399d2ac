#include "diff/diff.hpp"

#include <algorithm>
#include <map>

#include "base/parallel.hpp"
#include "wheel/input.hpp"
#include "wheel/stable_name.hpp"

namespace felloe::diff {
namespace {

using Member = const wheel::ArchivedContent*;
using Members = std::vector<Member>;
using Pairs = std::vector<std::pair<Member, Member>>;

const std::string& name_of(Member member) {
  return member->entry()->name;
}

Digest digest_of(Member member) {
  return member->checksums().sha256;
}

// Pairs the members whose key occurs once on each side, and leaves the others in their lists.
template <typename Key>
void pair_by(Key key, Members& before, Members& after, Pairs& pairs) {
  std::map<std::string, std::pair<Members, Members>> groups;
  for (const Member member : std::exchange(before, {})) groups[key(member)].first.push_back(member);
  for (const Member member : std::exchange(after, {})) groups[key(member)].second.push_back(member);
  for (const auto& [ignored, group] : groups) {
    if (group.first.size() == 1 && group.second.size() == 1) {
      pairs.emplace_back(group.first[0], group.second[0]);
    } else {
      before.insert(before.end(), group.first.begin(), group.first.end());
      after.insert(after.end(), group.second.begin(), group.second.end());
    }
  }
}

// RECORD is left out, since it only repeats what the members say.
Members members_of(const wheel::Input& input) {
  Members members;
  for (const wheel::ArchivedContent& member : input.members()) {
    if (&member != &input.record()) members.push_back(&member);
  }
  return members;
}

Pairs pair_members(Members before, Members after) {
  Pairs pairs;
  pair_by(name_of, before, after, pairs);
  pair_by([](Member m) { return wheel::stable_name(name_of(m)); }, before, after, pairs);
  const auto content = [](Member m) { return m->size() > 0 ? digest_of(m).hex() : name_of(m); };
  pair_by(content, before, after, pairs);
  for (const Member member : before) pairs.emplace_back(member, nullptr);
  for (const Member member : after) pairs.emplace_back(nullptr, member);
  std::ranges::sort(pairs, {}, [](const auto& pair) -> const std::string& {
    return name_of(pair.second != nullptr ? pair.second : pair.first);
  });
  return pairs;
}

MemberChange compare_members(Member before, Member after) {
  MemberChange change;
  if (before != nullptr) {
    change.old_name = name_of(before);
    change.old_size = before->size();
    change.old_mode = before->entry()->mode;
  }
  if (after != nullptr) {
    change.new_name = name_of(after);
    change.new_size = after->size();
    change.new_mode = after->entry()->mode;
  }
  if (before != nullptr && after != nullptr && digest_of(before) != digest_of(after)) {
    change.content = compare_content(before->view().bytes, after->view().bytes);
  }
  return change;
}

std::string time_text(zip::DosTime time) {
  return fmt::format("{}-{:02}-{:02} {:02}:{:02}:{:02}", 1980 + (time >> 25), time >> 21 & 15,
                     time >> 16 & 31, time >> 11 & 31, time >> 5 & 63, 2 * (time & 31));
}

Strings compare_archives(Pairs pairs) {
  std::erase_if(pairs, [](const auto& pair) { return !pair.first || !pair.second; });
  Strings notes;
  const auto note = [&](std::string_view what, auto differs, auto example) {
    const auto count = std::ranges::count_if(pairs, differs);
    if (count == 0) return;
    const auto [before, after] = *std::ranges::find_if(pairs, differs);
    notes.push_back(fmt::format("the {} of {} differs, such as {}: {} → {}", what,
                                count_of(count, "member"), name_of(after),
                                example(*before->entry()), example(*after->entry())));
  };
  note(
      "time",
      [](const auto& pair) { return pair.first->entry()->time != pair.second->entry()->time; },
      [](const zip::Entry& entry) { return time_text(entry.time); });
  const auto packed = [](Member member) { return member->entry()->data.bytes.text(); };
  note(
      "compression",
      [&](const auto& pair) {
        return digest_of(pair.first) == digest_of(pair.second) &&
               packed(pair.first) != packed(pair.second);
      },
      [](const zip::Entry& entry) { return count_of(entry.compressed_size, "byte"); });

  // Members are sorted by name, so a renamed one says nothing about the order.
  std::erase_if(pairs,
                [](const auto& pair) { return name_of(pair.first) != name_of(pair.second); });
  std::ranges::sort(pairs, {}, [&](const auto& pair) { return packed(pair.first).data(); });
  if (!std::ranges::is_sorted(pairs, {},
                              [&](const auto& pair) { return packed(pair.second).data(); })) {
    notes.emplace_back("the members are in another order");
  }
  return notes;
}

WheelDiff::Side side_of(const wheel::Input& input) {
  WheelDiff::Side side{input.path().string(), input.bytes().size()};
  for (const wheel::ArchivedContent& member : input.members()) side.unpacked_size += member.size();
  return side;
}

}  // namespace

WheelDiff diff_wheels(const fs::path& before, const fs::path& after) {
  const wheel::Input old_wheel(before);
  const wheel::Input new_wheel(after);
  WheelDiff diff{side_of(old_wheel), side_of(new_wheel),
                 old_wheel.bytes().text() == new_wheel.bytes().text()};
  old_wheel.check_members(wheel::ArchivedContent::Keep::nothing);
  if (diff.identical) {
    diff.unchanged_members = members_of(old_wheel).size();
    return diff;
  }
  new_wheel.check_members(wheel::ArchivedContent::Keep::nothing);

  const Pairs pairs = pair_members(members_of(old_wheel), members_of(new_wheel));
  diff.members.resize(pairs.size());
  parallel_for(pairs.size(), [&](std::size_t i) {
    diff.members[i] = compare_members(pairs[i].first, pairs[i].second);
  });
  // A member that only moved along with the .dist-info or .data folder has not changed.
  diff.unchanged_members = std::erase_if(diff.members, [](const MemberChange& change) {
    const bool versioned = glob_match_any({"*.dist-info/*", "*.data/*"}, change.old_name);
    const auto rest = [&](const std::string& name) {
      return versioned ? name.substr(std::min(name.find('/'), name.size())) : name;
    };
    return !change.content && change.old_mode == change.new_mode &&
           rest(change.old_name) == rest(change.new_name);
  });
  diff.archive = compare_archives(pairs);
  if (diff.members.empty() && digest_of(&old_wheel.record()) != digest_of(&new_wheel.record())) {
    diff.archive.emplace_back("RECORD differs in its order or spelling");
  }
  if (diff.members.empty() && diff.archive.empty()) {
    diff.archive.emplace_back(
        "only ZIP headers differ: extra fields, folder entries, comments, or RECORD's");
  }
  return diff;
}

}  // namespace felloe::diff
