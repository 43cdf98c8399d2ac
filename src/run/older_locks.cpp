#include "run/older_locks.hpp"

#include <algorithm>

#include "base/console.hpp"
#include "recipe/values.hpp"
#include "toolchain/conda_packages.hpp"
#include "tools/pins.hpp"

namespace felloe::run {
namespace {

// A host's or an image's Python shows only in the requests for its packages.
bool has_python(const tools::PinTable& locked, const Interpreter& python) {
  return std::ranges::any_of(locked, [&](const auto& entry) {
    return entry.first.ends_with(": " + toolchain::python_specification(python)) ||
           entry.first.starts_with("python " + python.abi_tag() + " ");
  });
}

}  // namespace

bool lock_allows_rust(const fs::path& lock_file) {
  const auto is_rust = [](const std::string& pin) { return pin.starts_with("rust=="); };
  for (const auto& [request, pins] : tools::read_lock(lock_file)) {
    if (tools::is_conda_request(request) && std::ranges::any_of(pins, is_rust)) return true;
  }
  warn(fmt::format("{} pins no Rust, so none is installed; `felloe lock` adds it", lock_file));
  return false;
}

void drop_unlocked_pythons(const fs::path& lock_file, std::vector<recipe::Build>& builds) {
  const auto is_newer = [](const recipe::Build& build) {
    return !recipe::is_default_everywhere(build.id.python);
  };
  if (std::ranges::none_of(builds, is_newer)) return;
  const tools::PinTable locked = tools::read_lock(lock_file);
  const auto is_unlocked = [&](const recipe::Build& build) {
    return is_newer(build) && !has_python(locked, build.id.python);
  };
  // The user has then selected just these, and is told that they have no pins.
  if (std::ranges::all_of(builds, is_unlocked)) return;
  std::set<std::string> names;
  for (const recipe::Build& build : builds) {
    if (is_unlocked(build)) names.insert(build.id.python.name());
  }
  for (const std::string& name : names) {
    warn(fmt::format("{} has no pins for Python {}, so it is left out; `felloe lock` adds it",
                     lock_file, name));
  }
  std::erase_if(builds, is_unlocked);
}

}  // namespace felloe::run
