// Splits debug information off binaries, into a folder that any static file server turns into a
// debuginfod server:
//
//   buildid/ID/debuginfo   buildid/ID/executable   buildid/ID/source/ABSOLUTE/PATH
//
// objcopy lays a file out anew, so this comes before repair. No edit changes a build id.
#pragma once

#include <map>
#include <mutex>

#include "base/file.hpp"
#include "base/text.hpp"

namespace felloe::wheel {
class Wheel;
}

namespace felloe::symbols {

// The reverse of -ffile-prefix-map=FOLDER=RECORDED.
struct SourceFolder {
  std::string recorded;  // an absolute path, as debuggers ask for no other
  fs::path folder;
};

struct SymbolsOptions {
  fs::path store;
  std::string objcopy;  // empty: one on PATH that knows the binary's architecture
  // Only files under these are indexed; the longest prefix that has the file counts. {"/", "/"}
  // takes any source file from where the binary says that it is.
  std::vector<SourceFolder> sources;
  Strings ignore;  // globs on members to leave alone
};

struct SplitBinary {
  std::string name;  // a member, or the path of a library
  std::string build_id;
  std::uint64_t size_before = 0, size_after = 0;
  std::size_t sources = 0;  // files indexed
};

struct SymbolsResult {
  std::vector<SplitBinary> binaries;  // by name
  Strings without_debug_information;
  Strings warnings;
};

class SymbolSplitter {
 public:
  explicit SymbolSplitter(SymbolsOptions options) : options_(std::move(options)) {}

  // Replaces each member that has debug information.
  void split_members(wheel::Wheel& wheel);

  // A stripped copy, which lasts as long as this object; or `library` itself if it has no
  // symbols. Made to be RepairOptions::prepare_library, and safe from several threads.
  fs::path split_library(const fs::path& library);

  SymbolsResult result() const;

 private:
  fs::path split(const fs::path& file, const std::string& name);
  std::size_t index_sources(const fs::path& entry, const std::string& name);
  void warn(std::string text);

  SymbolsOptions options_;
  TempDir scratch_;
  mutable std::mutex mutex_;
  SymbolsResult result_;
  std::map<fs::path, fs::path> stored_sources_;  // one copy of each, for others to link to
};

// A line for each binary, then the warnings. Empty or ends in a newline.
std::string render(const SymbolsResult& result);

}  // namespace felloe::symbols
