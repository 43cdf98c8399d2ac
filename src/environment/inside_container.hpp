// A container as a job sees it from inside, where the image is the host. container.hpp starts it.
#pragma once

#include "environment/host.hpp"

namespace felloe::environment {

class ContainerEnvironment : public HostEnvironment {
 public:
  using HostEnvironment::HostEnvironment;
  static Description describe(const Settings& settings);

 private:
  // All variables are the image's, or were chosen when the container was started.
  Variables inherit() const override;
  // The image's id stands for all of its files.
  Variables machine_fingerprint() const override { return {}; }
  fs::path fallback_python() const override { return conda_python(); }
  std::optional<fs::path> find_utility(const std::string& name) const override;
};

}  // namespace felloe::environment
