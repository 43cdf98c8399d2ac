#include "linkage/distribution.hpp"

#include <set>

#include "base/error.hpp"

namespace felloe::linkage {
namespace {

// The first field of a line of RECORD.
std::string recorded_path(const std::string& line) {
  if (!line.starts_with('"')) return line.substr(0, line.find(','));
  return replace_all(line.substr(1, line.rfind("\",") - 1), "\"\"", "\"");
}

// Its .dist-info folder, or else its wheels for the machine, or else its pure wheels.
std::set<fs::path> find_in(const fs::path& folder, const std::string& name,
                           const std::string& machine) {
  std::set<fs::path> wheels;
  std::set<fs::path> pure_wheels;
  std::error_code absent;
  for (const auto& entry : fs::directory_iterator(folder, absent)) {
    const std::string file = entry.path().filename().string();
    if (wheel::normalize_name(file.substr(0, file.find('-'))) != name) continue;
    if (file.ends_with(".dist-info") && fs::exists(entry.path() / "RECORD")) return {entry.path()};
    if (file.ends_with(machine + ".whl")) wheels.insert(entry.path());
    if (file.ends_with("-any.whl")) pure_wheels.insert(entry.path());
  }
  return wheels.empty() ? pure_wheels : wheels;
}

// Searches the places in order, and stops at the first match. A place may lie inside a
// site-packages.
std::set<fs::path> find_in_first(const std::vector<fs::path>& places, const std::string& name,
                                 const std::string& machine) {
  for (const fs::path& place : places) {
    std::set<fs::path> found = find_in(place, name, machine);
    for (fs::path up = fs::absolute(place).lexically_normal();
         found.empty() && up.has_relative_path();) {
      up = up.parent_path();
      if (up.filename().string().ends_with("-packages")) found = find_in(up, name, machine);
    }
    if (!found.empty()) return found;
  }
  return {};
}

}  // namespace

fs::path find_distribution(const std::string& source, const std::vector<fs::path>& folders,
                           const std::string& machine) {
  const auto placed = split_once(source, "=");
  if (source.ends_with(".whl")) {
    return placed && !fs::exists(source) ? std::string(placed->second) : source;
  }
  const bool has_folder = placed && wheel::is_valid_name(placed->first) &&
                          !placed->second.starts_with('=');  // not "torch==2.9"
  const std::string name = wheel::requirement_name(has_folder ? placed->first : source);
  const std::vector<fs::path> places = has_folder ? std::vector<fs::path>{placed->second} : folders;
  const std::set<fs::path> found = find_in_first(places, name, machine);
  if (found.size() > 1)
    fail("{} has several wheels of {}; name one", found.begin()->parent_path(), name);
  if (!found.empty()) return *found.begin();
  throw Error(fmt::format("cannot find the distribution {}{}", name,
                          has_folder ? fmt::format(" in {}", placed->second) : ""),
              fmt::format("install it, or give its wheel file or {}=FOLDER", name));
}

fs::path look_for_distribution(const std::string& name, const std::vector<fs::path>& folders,
                               const std::string& machine) {
  const std::set<fs::path> found = find_in_first(folders, name, machine);
  return found.size() == 1 ? *found.begin() : fs::path();
}

Distribution::Distribution(const fs::path& path) : path_(path) {
  if (path.extension() == ".whl") {
    const wheel::Wheel& archive = wheel_.emplace(wheel::Wheel::open_lazily(path));
    name_ = wheel::normalize_name(archive.name().distribution);
    version_ = archive.name().version;
    for (wheel::Member& member : archive.members()) members_.push_back(std::move(member.name));
    return;
  }
  const std::string stem = path.stem().string();
  name_ = wheel::normalize_name(stem.substr(0, stem.find('-')));
  version_ = stem.substr(stem.find('-') + 1);
  for (const std::string& line : split_lines(read_file(path / "RECORD"))) {
    members_.push_back(recorded_path(line));
  }
}

Strings Distribution::requirements() const {
  if (wheel_) return wheel_->metadata().get_all("Requires-Dist");
  if (!fs::exists(path_ / "METADATA")) return {};
  return wheel::Metadata::parse(read_file(path_ / "METADATA")).get_all("Requires-Dist");
}

wheel::Location Distribution::location(const std::string& member) const {
  return wheel_ ? wheel_->location(member) : wheel::Location{wheel::Scheme::platlib, member};
}

fs::path Distribution::file(const std::string& member) const {
  return wheel_ ? fs::path() : path_.parent_path() / member;
}

std::optional<ByteView> Distribution::content(const std::string& member) const {
  if (wheel_) return wheel_->content(member);
  if (!fs::is_regular_file(file(member))) return std::nullopt;
  return mappings_.emplace_back(file(member)).view();
}

}  // namespace felloe::linkage
