// What differs between two wheels: members, metadata, the sections of binaries, and the archives.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "base/bytes.hpp"
#include "base/format.hpp"
#include "base/json.hpp"
#include "base/text.hpp"

namespace felloe::diff {

// A section of a binary, or the code for one GPU target. A size is missing where the part is.
struct PartChange {
  std::string name;
  std::optional<std::uint64_t> old_size;
  std::optional<std::uint64_t> new_size;
  std::string detail;  // where the bytes first differ, and how
};

// How the content of one member changed.
struct ContentChange {
  std::vector<PartChange> sections;
  std::vector<PartChange> gpu_targets;
  // Lines of a text, or facts about a binary, that only one side has.
  Strings removed;
  Strings added;
  std::string detail;  // for content that is neither
};

ContentChange compare_content(ByteView before, ByteView after);

struct MemberChange {
  std::string old_name;  // empty for a member that was added
  std::string new_name;  // and for one that was removed
  std::uint64_t old_size = 0;
  std::uint64_t new_size = 0;
  unsigned old_mode = 0;
  unsigned new_mode = 0;
  std::optional<ContentChange> content;
};

struct WheelDiff {
  struct Side {
    std::string file;
    std::uint64_t size = 0;
    std::uint64_t unpacked_size = 0;
  };

  Side before;
  Side after;
  bool identical = false;  // byte for byte, whatever the files are called
  std::vector<MemberChange> members;
  std::uint64_t unchanged_members = 0;
  Strings archive;  // how the archives differ, apart from their members: times, order, compression
};

WheelDiff diff_wheels(const fs::path& before, const fs::path& after);

// Long lists are cut short, unless `everything` is asked for.
std::string render(const WheelDiff& diff, bool everything);
Json to_json(const WheelDiff& diff);

}  // namespace felloe::diff
