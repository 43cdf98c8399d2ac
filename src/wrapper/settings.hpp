// What a compiler's wrapper is told. The wrapper's file passes all of it as arguments, since some
// build systems clear the variables.
#pragma once

#include "base/format.hpp"
#include "base/text.hpp"

namespace felloe::wrapper {

// The first argument with which felloe acts as a wrapper.
constexpr std::string_view command_name = "wrap-compiler";

// What the wrappers make compilers record in place of a job's folder.
constexpr const char* recorded_work_folder = "/usr/src/felloe";

// Clang and gfortran read arguments as GCC does. Intel's compilers get none of felloe's flags.
enum class Driver { gcc, intel, nvcc, hipcc, rustc };

struct Flags {
  Strings first, last;            // around the caller's arguments
  Strings link_first, link_last;  // the same, for links alone
  Strings lto_link_first;         // for a link with link-time optimisation
  Strings library_first;          // for linking a shared library
  Strings program_last;           // for linking a program
  Strings gpu_targets;            // for a call that names no GPU target itself
  Strings optimisation;           // for a compile that names no level itself
  Strings architectures;          // for an object or a link, where the call names none itself
  Strings self_contained_first;   // for linking a program that needs no library but the system's
  Strings before_work_folder;     // for a link; the job's folder follows these as one more word
  // On Windows a module must link to Python. The first list is for a module whose name says that
  // it is for one version, and the second for any other shared library.
  Strings exact_python, any_python;
};

struct Settings {
  Driver driver = Driver::gcc;
  fs::path compiler;
  fs::path host_compiler;     // the wrapper of the C++ compiler, for nvcc
  fs::path ccache;            // empty where it is off
  fs::path cache;             // felloe's cache folder
  bool hermetic = false;      // the host's headers and libraries are kept out
  bool keep_symbols = false;  // options that strip are dropped
  bool portable = false;      // options that choose this machine's own CPU are dropped
  // Whether this nvcc can be told which path to make its internal names from, and a seed for them.
  bool takes_source_path = false;
  bool takes_seed = false;
  Flags flags;
};

// The settings as words, of which the last is "--".
Strings settings_words(Settings settings);
// Removes those words from the front of `words`.
Settings take_settings(Strings& words);

}  // namespace felloe::wrapper
