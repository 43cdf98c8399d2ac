// Whether a repaired wheel is what its build asked for.
#pragma once

#include "model/build_id.hpp"
#include "repair/repair.hpp"

namespace felloe::repair {

struct ExpectedCompiler {
  enum class Family { gcc, clang };

  std::string name;  // as the recipe spells it
  Family family = Family::gcc;
  std::string major;      // empty for any version
  bool required = false;  // a wheel without its code is refused; otherwise that is a warning
};

struct Expectations {
  Os os{};
  Accelerator accelerator;
  std::optional<ExpectedCompiler> compiler;
  std::optional<bool> cxx11_abi;
  Strings ignore;             // globs on members that are only data
  Strings failed_extensions;  // a message for each that the build went on without
  bool may_be_pure = false;   // otherwise a pure Python wheel gets a warning
};

struct CheckedWheel {
  Strings warnings;
  bool needs_libstdcxx = false;
};

// Throws where the wheel is not as expected.
CheckedWheel check_against_build(const wheel::Wheel& wheel, const RepairResult& repaired,
                                 const Expectations& expected);

}  // namespace felloe::repair
