// Small scripts that stand in for compilers, so that flags reach every build system alike.
// A folder of them is named by its content, so its path is the same for every job.
#pragma once

#include "base/system.hpp"
#include "base/text.hpp"
#include "tools/provisioner.hpp"

namespace felloe::environment {

struct Flags {
  Strings first, last;  // around the caller's arguments
  Strings link_first, link_last, library_first, program_last;
};

struct FolderContent {
  Variables files;  // by relative path; one that starts with "#!" is a program
  Variables links;
};

fs::path make_tool_folder(tools::Provisioner& provisioner, std::string_view purpose,
                          const FolderContent& content);

struct WrapperSettings {
  fs::path ccache;
  bool hermetic = false;
  bool keep_symbols = false;
};

std::string compiler_wrapper(const fs::path& compiler, const Flags& flags,
                             const WrapperSettings& settings);

// `host` is empty for hipcc.
std::string gpu_compiler_wrapper(const fs::path& compiler, const fs::path& ccache,
                                 const fs::path& host, const Strings& first,
                                 const Strings& targets);

std::string quote_words(const Strings& words);

}  // namespace felloe::environment
