// pip's answer about its settings, remembered while nothing that it rests on changes. pip takes
// longer to start than a small module takes to compile, and every job would ask it again.
#pragma once

#include "tools/pip.hpp"

namespace felloe::tools {

// What an answer rests on, beside the variables. ask_pip.py gives these only for an answer that
// would be the same in any folder, and that took no requirement file.
struct PipGrounds {
  std::string python;                 // the interpreter that ran, which a shim may have chosen
  std::map<std::string, bool> found;  // each path that pip looks at, and whether it was there
};
FELLOE_FIELDS(PipGrounds, python, found)

class PipMemory {
 public:
  // Make it before pip is asked, so that it can tell which files changed since.
  PipMemory(fs::path python, const Variables& variables);

  std::optional<PipAnswer> recall() const;
  // Does nothing where the answer holds a login, or where a later change might go unnoticed.
  void remember(const PipAnswer& answer, const PipGrounds& grounds) const;

 private:
  fs::path python_;
  std::string question_;
  fs::path entry_;
  std::int64_t began_;
};

}  // namespace felloe::tools
