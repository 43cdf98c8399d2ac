// Runs strip, which lays a file out anew and so comes before any edit.
#pragma once

#include <mutex>

#include "audit/contents.hpp"

namespace felloe::repair {

class Stripper {
 public:
  explicit Stripper(std::string program) : program_(std::move(program)) {}

  void strip_members(wheel::Wheel& wheel, const audit::Contents& contents);
  // A stripped copy, which lasts as long as this object; or `file` itself, if it has no symbols or
  // strip would damage it. Safe from several threads.
  fs::path strip(const fs::path& file, const std::string& name);

  Strings warnings() const { return {warnings_.begin(), warnings_.end()}; }

 private:
  std::string program_;
  TempDir scratch_;
  std::mutex mutex_;
  std::set<std::string> warnings_;
};

}  // namespace felloe::repair
