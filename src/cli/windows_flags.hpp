// delvewheel's flags, for repair and audit. They do nothing for a Linux wheel.
#pragma once

#include "cli/command.hpp"
#include "repair/repair.hpp"

namespace felloe::cli {

class WindowsFlags {
 public:
  // `repair` adds the flags that only a repair takes.
  void add_options(std::vector<Option>& options, bool repair);

  // --add-path, then PATH.
  std::vector<fs::path> dll_path() const;
  // Adds what --no-dll names, and divides lists such as "a.dll;b.dll".
  Strings excludes(const Strings& given) const;
  void apply_to(repair::RepairOptions& options) const;

 private:
  linkage::WindowsOptions windows_;
  Strings add_path_, add_dll_, no_dll_, no_mangle_, namespaces_;
  std::string unused_text_;
  bool no_mangle_all_ = false, ignore_existing_ = false, with_mangle_ = false, unused_ = false;
};

}  // namespace felloe::cli
