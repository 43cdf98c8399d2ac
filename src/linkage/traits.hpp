// What is known of libraries by their names. Each format has a data file of its own.
#pragma once

#include <map>

#include "base/named_enum.hpp"

namespace felloe::linkage {

enum class Trait {
  system,         // every system of the platform has it
  driver,         // must match the kernel, so it is never bundled
  gpu,            // a GPU runtime or library
  python,         // the interpreter
  glibc,          // shares private interfaces with the loader
  runtime,        // must be at least as new as the linker of whatever uses it
  debug_runtime,  // may not be passed on
  openmp,
  dispatcher,  // opens its real content at run time; the remark says what
  host_bound,  // works badly on another machine; the remark says why
};
constexpr auto names_of(Trait) {
  return enum_names("system", "driver", "gpu", "python", "glibc", "runtime", "debug-runtime",
                    "openmp", "dispatcher", "host-bound");
}

class TraitTable {
 public:
  // In the file, each trait has a string of globs, or a table of such strings by their remark.
  // `spell` gives a glob the form in which names are looked up.
  explicit TraitTable(std::string_view data_file, std::string (*spell)(std::string_view) = nullptr);

  // The remark, which may be empty; nothing if the name lacks the trait.
  std::optional<std::string> find(std::string_view name, Trait trait) const;

 private:
  struct Group {
    Strings patterns;
    std::string remark;
  };
  std::multimap<Trait, Group> groups_;
};

}  // namespace felloe::linkage
