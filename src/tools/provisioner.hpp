// Installs pinned conda-forge packages into prefixes of the cache. A prefix is named by its pins,
// is never changed once made, and is never activated.
#pragma once

#include <string>

#include "store/leases.hpp"
#include "tools/pins.hpp"

namespace felloe::tools {

// The requests of a queue share their downloads, and so take turns. The queues run side by side.
enum class CondaQueue { toolchain, python };
constexpr auto names_of(CondaQueue) {
  return enum_names("toolchain", "python");
}

struct CondaRequest {
  std::string purpose;  // starts the prefix's name: "python"
  Strings specs;
  std::string oldest_system = "2.17";  // the glibc or macOS that the packages must run on
  std::string subdir;                  // by default this machine's
  bool with_dependencies = true;
  std::string title;  // such as "Python 3.15", where the user chose a version and not a package
  CondaQueue queue = CondaQueue::toolchain;
};
FELLOE_FIELDS(CondaRequest, purpose, specs, oldest_system, subdir, with_dependencies, title, queue)

// The request as lock files spell it.
std::string request_text(const CondaRequest& request);

class Provisioner {
 public:
  explicit Provisioner(PinSources sources) : pins_(std::move(sources)) {}

  // Chooses the versions and installs nothing.
  Strings pin(const CondaRequest& request);
  fs::path prefix(const CondaRequest& request);
  // Whether any prefix that it gave was not in the cache.
  bool has_installed() const { return has_installed_; }

  // Inside a container nothing is solved or installed. The request is noted and an error is
  // thrown, so that the process outside can meet it and start the job again.
  void delegate() { delegating_ = true; }
  const std::optional<CondaRequest>& delegated() const { return delegated_; }

  Pins& pins() { return pins_; }
  store::Leases& leases() { return leases_; }
  bool offline() const { return pins_.sources().offline; }

 private:
  Strings solve(const CondaRequest& request);
  void install(const CondaRequest& request, const Strings& pins, const fs::path& prefix);

  void check_delegation(const CondaRequest& request);

  bool delegating_ = false;
  bool has_installed_ = false;
  std::optional<CondaRequest> delegated_;
  Pins pins_;
  store::Leases leases_;
};

}  // namespace felloe::tools
