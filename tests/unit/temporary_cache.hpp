// A scratch folder for one test, which also holds felloe's cache while the object lives.
#pragma once

#include "base/file.hpp"
#include "base/system.hpp"

namespace felloe {

class TemporaryCache {
 public:
  TemporaryCache() { set_variable("FELLOE_CACHE_DIR", path("cache")); }
  ~TemporaryCache() { set_variable("FELLOE_CACHE_DIR", previous_); }

  fs::path path(const std::string& name) const { return folder_.path() / name; }

 private:
  std::string previous_ = variable("FELLOE_CACHE_DIR").value_or("");
  TempDir folder_;
};

}  // namespace felloe
