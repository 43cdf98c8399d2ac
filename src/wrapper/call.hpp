// Decides how a wrapper calls its compiler. Nothing here touches the machine.
#pragma once

#include "wrapper/paths.hpp"
#include "wrapper/records.hpp"

namespace felloe::wrapper {

struct Call {
  Strings before, after;            // the wrapper's own flags
  Strings arguments;                // the caller's, exactly as given unless one had to change
  bool has_expanded_files = false;  // whether the words of response files are now among them
  std::vector<UsedPath> used;

  // Whether it compiles, and ccache can see all that decides the result.
  bool is_cacheable = false;
  Strings sources;
  Strings header_folders;
  Strings program_folders;  // where the compiler looks first for its own programs

  Product product = Product::nothing;
  std::string output;     // empty where it names none
  bool is_check = false;  // one of CMake's, Meson's or autoconf's checks of the configuration
  // Whether it is a check of CMake's or Meson's whose result only its command and files decide.
  bool is_repeatable_check = false;
  CodeChoices code;
  Strings linked_files;
  Strings libraries;  // the values of -l
};

// Throws where a hermetic build names a header or library of the host.
Call plan_call(const Settings& settings, const Strings& arguments,
               const Surroundings& surroundings);

}  // namespace felloe::wrapper
