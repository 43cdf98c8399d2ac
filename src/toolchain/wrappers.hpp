// Small scripts that stand in for compilers, so that flags reach every build system alike. Each
// only starts felloe with its settings; see src/wrapper. A folder of them is named by its content,
// so its path is the same for every job.
#pragma once

#include "base/system.hpp"
#include "base/text.hpp"
#include "tools/provisioner.hpp"
#include "wrapper/settings.hpp"

namespace felloe::toolchain {

using wrapper::Flags;

struct FolderContent {
  Variables files;  // by relative path; one that starts with "#!" is a program
  Variables links;
};

fs::path make_tool_folder(tools::Provisioner& provisioner, std::string_view purpose,
                          const FolderContent& content);

// The text of a script that starts felloe as the wrapper of `compiler`.
std::string compiler_wrapper(const fs::path& compiler, const Flags& flags,
                             wrapper::Settings settings);

std::string quote_words(const Strings& words);

}  // namespace felloe::toolchain
