// Small scripts that stand in for compilers, so that flags reach every build system alike.
// A folder of them is named by its content, so its path is the same for every job.
#pragma once

#include "base/system.hpp"
#include "base/text.hpp"
#include "tools/provisioner.hpp"

namespace felloe::toolchain {

// What the wrappers make compilers record in place of a job's folder (data/toolchain/compiler.sh).
constexpr const char* recorded_work_folder = "/usr/src/felloe";

struct Flags {
  Strings first, last;            // around the caller's arguments
  Strings link_first, link_last;  // the same, for links alone
  Strings library_first;          // for linking a shared library
  Strings program_last;           // for linking a program
};

struct FolderContent {
  Variables files;  // by relative path; one that starts with "#!" is a program
  Variables links;
};

fs::path make_tool_folder(tools::Provisioner& provisioner, std::string_view purpose,
                          const FolderContent& content);

struct WrapperSettings {
  fs::path ccache;            // empty where it is off
  bool hermetic = false;      // the host's headers and libraries are dropped from the arguments
  bool keep_symbols = false;  // options that strip are dropped
};

std::string compiler_wrapper(const fs::path& compiler, const Flags& flags,
                             const WrapperSettings& settings);

// `host` is empty for hipcc.
std::string gpu_compiler_wrapper(const fs::path& compiler, const fs::path& ccache,
                                 const fs::path& host, const Strings& first,
                                 const Strings& targets);

std::string quote_words(const Strings& words);

}  // namespace felloe::toolchain
