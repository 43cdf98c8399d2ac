#include "jobs/installed_wheel.hpp"

#include "base/error.hpp"
#include "base/file_status.hpp"
#include "tools/venv.hpp"

namespace felloe::jobs {

namespace {

// Installers rewrite the first line of such a script.
bool is_python_script(const wheel::Wheel& wheel, const std::string& member) {
  const Bytes head = wheel.head(member);
  return std::string(head.begin(), head.end()).starts_with("#!python");
}

}  // namespace

fs::path installed_path(const wheel::Location& location, const fs::path& venv,
                        const fs::path& site_packages) {
  if (location.scheme == wheel::Scheme::data) return venv / location.path;
  if (location.scheme == wheel::Scheme::scripts)
    return venv / tools::venv_programs_folder / location.path;
  return site_packages / location.path;
}

InstalledWheel::InstalledWheel(const wheel::Wheel& wheel, const fs::path& venv,
                               const fs::path& site_packages, const Strings& may_change)
    : wheel_(wheel) {
  for (const wheel::Member& member : wheel.members()) {
    const wheel::Location location = wheel.location(member.name);
    if (glob_match_any(may_change, location.path)) continue;
    if (location.scheme == wheel::Scheme::scripts && is_python_script(wheel, member.name)) continue;
    // Headers go elsewhere, and a runner may leave out what its system has no place for.
    const fs::path path = installed_path(location, venv, site_packages);
    if (const auto status = file_status(path))
      files_.push_back({member.name, location.path, path, status->signature()});
  }
  if (files_.empty() && may_change.empty()) fail("the wheel is not installed in {}", site_packages);
}

void InstalledWheel::check(std::string_view actor) const {
  Strings changed;
  for (const File& file : files_) {
    const auto status = file_status(file.path);
    if (status && status->signature() == file.signature) continue;
    if (!fs::is_regular_file(file.path) || sha256_of_file(file.path) != wheel_.digest(file.member))
      changed.push_back(file.name);
  }
  if (changed.empty()) return;
  const std::string more =
      changed.size() > 1 ? " and " + count_of(changed.size() - 1, "other file") : "";
  throw Error(fmt::format("{} changed or removed {}{} of the installed wheel, so the test says "
                          "nothing of the wheel",
                          actor, changed.back(), more),
              "do not install the project there; list files that are changed on purpose in "
              "test.may-change");
}

}  // namespace felloe::jobs
