// Runs strip, which lays a file out anew and so comes before any edit.
#pragma once

#include <mutex>
#include <set>

#include "base/file.hpp"
#include "linkage/format.hpp"
#include "wheel/wheel.hpp"

namespace felloe::repair {

class Stripper {
 public:
  Stripper(const linkage::Format& format, std::string program)
      : format_(format), program_(std::move(program)) {}

  void strip_members(wheel::Wheel& wheel, const Strings& members);
  // A stripped copy, which lasts as long as this object; or `file` itself, if it has no symbols or
  // strip would damage it. Messages call it `name`. Safe from several threads.
  fs::path strip(const fs::path& file, const std::string& name);

  Strings warnings() const { return {warnings_.begin(), warnings_.end()}; }

 private:
  bool can_strip(ByteView bytes, const std::string& name) const;

  const linkage::Format& format_;
  std::string program_;
  TempDir scratch_;
  std::mutex mutex_;
  std::set<std::string> warnings_;
};

}  // namespace felloe::repair
