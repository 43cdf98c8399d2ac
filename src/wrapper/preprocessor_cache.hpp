// Keeps an outline of the preprocessor's output, from which ccache makes its key, so that an
// unchanged file is not preprocessed again. ccache starts felloe in front of the preprocessor for
// this.
//
// ccache's own direct mode will not do. It remembers the headers that a compile read, but not those
// that it looked for in vain, and so overlooks a new header that shadows another or answers
// __has_include. It also never hits where a generated header names the job's folder. Here the
// kernel tells of every path that the preprocessor looks up, and an entry holds while each is as it
// was, but for the name of that folder.
#pragma once

#include "base/system.hpp"
#include "wrapper/settings.hpp"

namespace felloe::wrapper {

// It names the folder of the entries.
constexpr const char* preprocessed_variable = "FELLOE_PREPROCESSED";

// Adds the cache to ccache's `variables`, where the compiler is one whose inputs are all known.
void use_preprocessor_cache(const Settings& settings, bool is_gcc, Variables& variables);

// ccache can give felloe no argument of its own, so the program's name tells.
bool is_in_front_of_preprocessor(const std::string& program_name);
[[noreturn]] void preprocess_through_cache(Strings command);

}  // namespace felloe::wrapper
