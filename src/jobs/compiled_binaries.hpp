// Traces the binaries that a job gives back to the compiles that made them.
//
// Checks of the configuration, tests and tools are compiled too, often with flags that no user
// could run. They are in no binary that is shipped, and so are never reached from here.
#pragma once

#include <map>
#include <set>

#include "base/file.hpp"
#include "wrapper/records.hpp"

namespace felloe::jobs {

// One source file, as it was compiled.
struct Unit {
  fs::path source;
  fs::path compiler;
  wrapper::CodeChoices code;
  bool is_in_archive = false;  // it reached the link inside a static library
  std::string python;          // as in MadeFile
};

struct CompiledBinary {
  std::string name;         // as messages and `scan.exclude` spell it
  ByteView bytes;           // empty for a static library, and for a file that is gone
  std::vector<Unit> units;  // none where no wrapper saw it being made
};

class BinaryTracer {
 public:
  explicit BinaryTracer(std::vector<wrapper::MadeFile> made);

  // Adds a library or program, and the shared libraries of this build that it was linked to.
  // `bytes` must outlive the tracer.
  void add_linked(const std::string& name, ByteView bytes);
  void add_archive(const std::string& name, const fs::path& file);

  const std::vector<CompiledBinary>& binaries() const { return binaries_; }

 private:
  const wrapper::MadeFile* find_link(const wrapper::FileMark& mark) const;
  void add_units(const wrapper::MadeFile& file, bool is_in_archive, std::vector<Unit>& units,
                 std::set<const wrapper::MadeFile*>& seen) const;
  void add_needed_libraries(const wrapper::MadeFile& link);

  std::vector<wrapper::MadeFile> made_;
  // The indexes in `made_` of the latest call for each.
  std::map<std::string, std::size_t> by_fingerprint_;
  std::map<fs::path, std::size_t> links_by_path_;
  std::map<const wrapper::MadeFile*, std::size_t> traced_;  // a link's index in `binaries_`
  std::vector<CompiledBinary> binaries_;
  std::vector<MappedFile> mappings_;
};

}  // namespace felloe::jobs
