// Runs `build.cleanup` when the compile job ends, however it ends.
#pragma once

#include "jobs/resources.hpp"

namespace felloe::jobs {

class Cleanup {
 public:
  Cleanup(const Strings& commands, const environment::Environment& environment,
          const Resources& resources)
      : commands_(commands), environment_(environment), resources_(resources) {}
  Cleanup(const Cleanup&) = delete;
  Cleanup& operator=(const Cleanup&) = delete;
  // A command that fails gives a warning. It must neither hide the build's own error nor cost a
  // good wheel.
  ~Cleanup();

 private:
  const Strings& commands_;
  const environment::Environment& environment_;
  const Resources& resources_;
};

}  // namespace felloe::jobs
