// The paths that conda writes into a library when it installs it.
//
// A package is built in a folder with a name of 255 characters. The installer puts the real prefix
// in its place, and fills the rest of each string with NULs. So such a string can be written anew,
// which is not true of one that a compiler laid down: that may share its end with another.
#pragma once

#include <cstdint>

#include "base/edit.hpp"
#include "base/format.hpp"
#include "base/text.hpp"

namespace felloe::repair {

// In a PathChoice, this stands for the wheel's folder of bundled libraries.
constexpr char libraries_folder_mark = '\1';

// A file or folder of the prefix that the wheel holds.
struct BundledData {
  std::string path;    // below the prefix: "share/proj"
  std::string target;  // from the folder of bundled libraries: "../demo/proj"
};

// What a string should be once the library is loaded.
struct PathChoice {
  std::string probe;  // a file that must exist for this choice; may be empty
  std::string text;
};

struct PrefixString {
  std::uint64_t offset = 0;         // of the first prefix in it
  std::uint64_t room = 0;           // with the final NUL
  std::string text;                 // what the file is to have
  std::vector<PathChoice> choices;  // the best first; none where `text` is right everywhere
};

// Data that the library had in the prefix, and that its users' machines may lack.
struct LostData {
  std::string path;    // below the prefix, as `repair.data` would name it
  std::string system;  // where the library now looks
};

struct PrefixPaths {
  std::vector<PrefixString> strings;
  std::vector<LostData> lost;
  Strings used_data;  // the `path` of each BundledData that the library now reads

  Edit edit() const;
};

// C++ code that makes a std::string of such a path has its original length compiled in, and would
// take the NULs for a part of it. There the string keeps its length, with more slashes in front.
enum class Padding { nuls, slashes };

// The strings of `library` that name `prefix`, and what becomes of them, by data/prefix_paths.toml.
// The result does not depend on where the prefix is.
PrefixPaths plan_prefix_paths(ByteView library, const fs::path& prefix,
                              const std::vector<BundledData>& bundled, Padding padding);

}  // namespace felloe::repair
