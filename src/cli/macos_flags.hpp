// delocate's flags, for repair and audit. They do nothing for a wheel of another system.
#pragma once

#include "cli/command.hpp"
#include "linkage/options.hpp"

namespace felloe::cli {

class MacosFlags {
 public:
  // `repair` adds the flags that only a repair takes.
  void add_options(std::vector<Option>& options, bool repair);
  linkage::MacosOptions options() const;

 private:
  linkage::MacosOptions options_;
  Strings architectures_;
  std::string executable_path_, oldest_;
  bool unused_ = false;
};

}  // namespace felloe::cli
