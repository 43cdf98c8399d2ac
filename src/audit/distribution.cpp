#include "audit/distribution.hpp"

#include <algorithm>

#include "audit/libraries.hpp"
#include "base/error.hpp"

namespace felloe::audit {
namespace {

// The first field of a line of RECORD.
std::string recorded_path(const std::string& line) {
  if (!line.starts_with('"')) return line.substr(0, line.find(','));
  return replace_all(line.substr(1, line.rfind("\",") - 1), "\"\"", "\"");
}

// Empty if the folder lacks it.
fs::path find_in(const fs::path& folder, const std::string& name, const std::string& architecture) {
  std::set<fs::path> wheels;
  std::error_code absent;
  for (const auto& entry : fs::directory_iterator(folder, absent)) {
    const std::string file = entry.path().filename().string();
    if (wheel::normalize_name(file.substr(0, file.find('-'))) != name) continue;
    if (file.ends_with(".dist-info") && fs::exists(entry.path() / "RECORD")) return entry.path();
    if (file.ends_with(architecture + ".whl")) wheels.insert(entry.path());
  }
  if (wheels.size() > 1) fail("{} has several wheels of {}; name one", folder, name);
  return wheels.empty() ? fs::path() : *wheels.begin();
}

}  // namespace

fs::path find_distribution(const std::string& source, const std::vector<fs::path>& folders,
                           const std::string& architecture) {
  const auto placed = split_once(source, "=");
  if (source.ends_with(".whl")) {
    return placed && !fs::exists(source) ? std::string(placed->second) : source;
  }
  const bool has_folder = placed && wheel::is_valid_name(placed->first) &&
                          !placed->second.starts_with('=');  // not "torch==2.9"
  const std::string name = wheel::requirement_name(has_folder ? placed->first : source);
  const std::vector<fs::path> places = has_folder ? std::vector<fs::path>{placed->second} : folders;
  for (const fs::path& place : places) {
    fs::path found = find_in(place, name, architecture);
    for (fs::path up = fs::absolute(place).lexically_normal();
         found.empty() && up.has_relative_path();) {
      up = up.parent_path();
      if (up.filename().string().ends_with("-packages")) found = find_in(up, name, architecture);
    }
    if (!found.empty()) return found;
  }
  throw Error(fmt::format("cannot find the distribution {}{}", name,
                          has_folder ? fmt::format(" in {}", placed->second) : ""),
              fmt::format("install it, or give its wheel file or {}=FOLDER", name));
}

Strings recorded_paths(const fs::path& dist_info) {
  Strings paths = split_lines(read_file(dist_info / "RECORD"));
  for (std::string& line : paths) line = recorded_path(line);
  return paths;
}

Distribution::Distribution(const std::string& source, const std::vector<fs::path>& folders,
                           Target target, Installation& installation)
    : target_(std::move(target)) {
  const fs::path path = find_distribution(source, folders, target_.architecture);
  if (path.extension() == ".whl") {
    read_wheel(path, installation);
  } else {
    read_installed(path, installation);
  }
}

void Distribution::read_wheel(const fs::path& path, Installation& installation) {
  const wheel::Wheel& wheel = wheel_.emplace(wheel::Wheel::open_lazily(path));
  name_ = wheel::normalize_name(wheel.name().distribution);
  version_ = wheel.name().version;
  for (const wheel::Member& member : wheel.members()) {
    if (!is_library_name(member.name)) continue;
    const fs::path installed = installation.path_of(wheel.location(member.name));
    installation.add_foreign(
        installed, [this, name = member.name, installed] { return open(name, installed, {}); });
  }
}

void Distribution::read_installed(const fs::path& dist_info, Installation& installation) {
  const std::string stem = dist_info.stem();
  name_ = wheel::normalize_name(stem.substr(0, stem.find('-')));
  version_ = stem.substr(stem.find('-') + 1);
  for (const std::string& member : recorded_paths(dist_info)) {
    if (!is_library_name(member) || member.starts_with('/')) continue;
    const fs::path installed = (installation.site_packages() / member).lexically_normal();
    const fs::path file = dist_info.parent_path() / member;
    installation.add_foreign(
        installed, [this, member, installed, file] { return open(member, installed, file); });
  }
}

const Binary* Distribution::open(const std::string& member, const fs::path& installed,
                                 const fs::path& file) {
  const auto [entry, first] = opened_.try_emplace(member);
  if (!first) return entry->second.get();
  std::unique_ptr<Binary> binary;
  if (wheel_ && elf::has_magic(wheel_->head(member))) {
    const ByteView bytes = wheel_->content(member);
    binary = within(name_ + ": " + member, [&] { return std::make_unique<Binary>(bytes); });
  } else if (fs::is_regular_file(file) && elf::has_magic(MappedFile(file).view())) {
    binary = Binary::open(file);
  }
  if (!binary || !binary->elf.loadable() || !binary->fits(target_)) return nullptr;
  binary->member = member;
  binary->installed = installed;
  binary->distribution = name_;
  entry->second = std::move(binary);
  return entry->second.get();
}

}  // namespace felloe::audit
