#include "wrapper/paths.hpp"

#include <algorithm>
#include <array>

#include "base/error.hpp"

namespace felloe::wrapper {
namespace {

constexpr std::array host_folders{"/usr/include",   "/usr/local/include", "/lib",
                                  "/lib64",         "/usr/lib",           "/usr/lib64",
                                  "/usr/local/lib", "/usr/local/lib64"};

// For normal paths. It compares text, since a wrapper asks this hundreds of times.
bool is_under(std::string_view path, std::string_view folder) {
  return !folder.empty() && path.starts_with(folder) &&
         (path.size() == folder.size() || path[folder.size()] == '/');
}

bool is_host_path(const std::string& path) {
  return std::ranges::any_of(host_folders,
                             [&](const char* folder) { return is_under(path, folder); });
}

// Such as /dev/null, which checks of a compiler give it as a source.
bool is_device(const fs::path& path) {
  const std::string text = path.string();
  return is_under(text, "/proc") || (is_under(text, "/dev") && !is_under(text, "/dev/shm"));
}

fs::path normal(const fs::path& path) {
  const fs::path result = path.lexically_normal();
  return result.filename().empty() ? result.parent_path() : result;
}

}  // namespace

fs::path machine_folder(const fs::path& work_folder) {
  return work_folder / "machine";
}

bool Paths::is_outside(const fs::path& path) const {
  return !is_under(path.string(), settings_.cache.string()) &&
         !is_under(path.string(), surroundings_.work_folder.string());
}

bool Paths::is_kept_out(const std::string& name) const {
  if (!settings_.hermetic) return false;
  const fs::path given = surroundings_.current_folder / name;
  const auto is_host = [&](const fs::path& path) {
    if (surroundings_.usr_local_is_own && is_under(path.string(), "/usr/local")) return false;
    return is_host_path(path.string()) && is_outside(path);
  };
  return is_host(normal(given)) || is_host(surroundings_.follow_links(given));
}

bool Paths::allow_folder(Use use, const std::string& name) {
  // These name a folder below the compiler's system root.
  if (name.starts_with('=') || name.starts_with("$SYSROOT")) return true;
  if (is_kept_out(name)) return false;
  note(use, name);
  return true;
}

void Paths::require_allowed(const std::string& name) const {
  if (is_kept_out(name)) fail("{} is the host's; add its package to environment.packages", name);
}

void Paths::note(Use use, const std::string& name) {
  if (name.empty()) return;
  const fs::path given = surroundings_.current_folder / name;
  const fs::path spelled = normal(given);
  if (is_device(spelled)) return;
  // The repair looks for libraries where the linker did, also within the job's folder.
  if (use != Use::input || is_outside(spelled)) used_.push_back({use, spelled});
  if (use == Use::made_library) return;
  const fs::path real = normal(surroundings_.follow_links(given));
  if (real != spelled && is_outside(real) && !is_device(real)) used_.push_back({Use::input, real});
}

void Paths::note_source(const std::string& name) {
  const std::size_t before = used_.size();
  note(Use::input, name);
  if (used_.size() == before) return;
  note(Use::input, (surroundings_.current_folder / name).parent_path().string());
}

}  // namespace felloe::wrapper
