#include "run/older_locks.hpp"

#include <algorithm>

#include "base/console.hpp"
#include "recipe/choose.hpp"
#include "recipe/toolchain_table.hpp"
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

bool pins_package(const fs::path& lock_file, const std::string& name) {
  const auto is_meant = [&](const std::string& pin) { return pin.starts_with(name + "=="); };
  return std::ranges::any_of(tools::read_lock(lock_file), [&](const auto& entry) {
    return tools::is_conda_request(entry.first) && std::ranges::any_of(entry.second, is_meant);
  });
}

void drop(const fs::path& lock_file, std::vector<recipe::Build>& builds,
          const std::function<bool(const recipe::Build&)>& is_unlocked,
          std::string (*lacking_part)(const recipe::Build&)) {
  // The user has then selected just these, and is told that they have no pins.
  if (std::ranges::all_of(builds, is_unlocked)) return;
  std::set<std::string> names;
  for (const recipe::Build& build : builds) {
    if (is_unlocked(build)) names.insert(lacking_part(build));
  }
  for (const std::string& name : names)
    warn(fmt::format("{} has no pins for {}, so it is left out; `felloe lock` adds it", lock_file,
                     name));
  std::erase_if(builds, is_unlocked);
}

}  // namespace

bool lock_allows_rust(const fs::path& lock_file) {
  if (pins_package(lock_file, "rust")) return true;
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
  drop(lock_file, builds, is_unlocked,
       [](const recipe::Build& build) { return "Python " + build.id.python.name(); });
}

void drop_unlocked_platforms(const fs::path& lock_file, std::vector<recipe::Build>& builds) {
  if (pins_package(lock_file, "zig")) return;
  const auto uses_zig = [](const recipe::Build& build) {
    return recipe::rules_of_kind(build.environment.kind).installs_tools &&
           recipe::find_zig_target(build.target()) != nullptr;
  };
  drop(lock_file, builds, uses_zig,
       [](const recipe::Build& build) { return build.target().tag(); });
}

}  // namespace felloe::run
