// Keeps what rustc made of a crate from a registry, so that no other job compiles it again.
//
// Each job has an empty build folder, so build scripts always run, and cargo never judges by a
// file's time or a crate's version. An entry's key holds the compiler, the arguments, the
// variables, the crates that it uses, and the content of the crate's folder and of its build
// script's output. A call that read any other file is not kept, nor is an output that names the
// job's folder.
//
// sccache was rejected: its keys hold the absolute folder, which differs for each job, and it keeps
// neither macros nor build scripts. A lasting target folder was too: cargo takes a vendored crate
// for unchanged as long as its version is.
#pragma once

#include "wrapper/rustc_call.hpp"

namespace felloe::wrapper {

// A file that rustc wrote, as it announces it to cargo.
struct Artifact {
  fs::path file;
  std::string kind;  // "dep-info", "metadata" or "link"
};

class CrateCache {
 public:
  // `command` is the whole call, starting with the compiler's real path.
  CrateCache(const fs::path& cache, const fs::path& work_folder, const Strings& command,
             const RustcCall& call, const Variables& variables);

  // Writes the files of a kept result. Gives none where there is no entry, or a damaged one.
  std::vector<Artifact> restore() const;
  // A cache that cannot be written is no error.
  void keep(const std::vector<Artifact>& artifacts, const DepInfo& read) const;

 private:
  std::string without_work_folder(std::string_view text) const;
  std::string digest_of_variables(const Strings& names) const;
  std::vector<Artifact> unpack(std::string_view entry) const;

  std::string work_folder_;
  fs::path out_folder_;
  Variables variables_;
  std::vector<fs::path> hashed_folders_;
  fs::path entry_;
};

}  // namespace felloe::wrapper
