// Groups the words of a command into options, as the program that gets them does.
//
// The tables name the options that the wrapper acts on, and all whose value is the next word, so
// that such a value is never taken for an option or a file.
#pragma once

#include "base/text.hpp"

namespace felloe::wrapper {

enum class Grammar { compiler, preprocessor, linker, assembler, nvcc };

enum class Meaning {
  other,
  incomplete,  // the last word, which lacks its value
  input,       // a word that is no option
  output,
  language,
  library,  // -lNAME

  object_only,
  no_link,  // it makes no object either
  shared,
  no_dynamic_link,
  strip,
  static_runtime,

  header_folder,
  header_prefix,           // -iprefix
  prefixed_header_folder,  // -iwithprefix
  library_folder,
  needed_library_folders,  // -rpath-link, with colons between them
  program_folder,          // -B
  system_root,
  header,
  linker_file,  // a script, or a list of symbols
  // A file or folder that changes the code without showing in the preprocessor's output.
  unseen_input,
  uncacheable,

  linker_list,  // with commas between the words
  linker_word,
  preprocessor_list,
  preprocessor_word,
  assembler_list,
  assembler_word,
  clang_word,

  cpu,           // -mVALUE
  architecture,  // -arch, or a whole target
  optimisation,
  link_time_optimisation,
  host_options,  // those that nvcc passes on, with commas or spaces between them
  gpu_target,
  standard,
  host_compiler,
  options_file,
  version,
};

struct Option {
  Meaning meaning = Meaning::other;
  std::size_t first = 0;  // the index of its first word
  std::size_t count = 1;  // how many words it has
  std::string value;      // the end of its last word
};

std::vector<Option> read_options(const Strings& words, Grammar grammar);

}  // namespace felloe::wrapper
