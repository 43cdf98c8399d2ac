#include "linkage/elf/installation.hpp"

namespace felloe::linkage {

std::optional<std::string> below_origin(std::string_view entry) {
  for (const std::string_view token : {"$ORIGIN", "${ORIGIN}"}) {
    if (!entry.starts_with(token)) continue;
    const std::string_view rest = entry.substr(token.size());
    if (!rest.empty() && rest[0] != '/') continue;
    return std::string(rest.substr(std::min(rest.find_first_not_of('/'), rest.size())));
  }
  return std::nullopt;
}

std::string origin_entry(const fs::path& from, const fs::path& to) {
  const std::string way = ("/" / to).lexically_relative("/" / from).generic_string();
  return way == "." ? "$ORIGIN" : "$ORIGIN/" + way;
}

Installation::Installation(const wheel::WheelName& name) {
  std::string version = "3.x";
  if (name.abi_tags.size() == 1 && name.abi_tags[0].starts_with("cp3")) {
    version = "3." + replace_all(name.abi_tags[0].substr(3), "m", "");
  }
  site_packages_ = fs::path("lib") / ("python" + version) / "site-packages";
  add_folders_of(site_packages_ / "file");
  add_folders_of("bin/python");
}

fs::path Installation::path_of(const wheel::Location& location) const {
  if (location.in_site_packages()) return site_packages_ / location.path;
  if (location.scheme == wheel::Scheme::scripts) return fs::path("bin") / location.path;
  if (location.scheme == wheel::Scheme::headers) return fs::path("include/site") / location.path;
  return location.path;
}

void Installation::add_folders_of(const fs::path& file) {
  const std::string whole = file.generic_string();
  std::string_view folder = whole;
  for (std::size_t end = folder.rfind('/'); end != folder.npos; end = folder.rfind('/')) {
    folder = folder.substr(0, end);
    if (!folders_.emplace(folder).second) return;
  }
}

void Installation::add(const ElfBinary& binary) {
  add_folders_of(binary.installed);
  const auto flags = binary.elf.dynamic_value(elf::dt::flags_1).value_or(0);
  if (binary.elf.header().type == elf::et::exec || (flags & elf::df_1::pie) != 0) return;
  files_[binary.installed] = [&binary] { return &binary; };
  by_file_name_[binary.file_name()].push_back(&binary);
  if (const auto& soname = binary.linking().soname) by_soname_[*soname].push_back(&binary);
}

void Installation::add_alias(const std::string& name, const ElfBinary& binary) {
  by_file_name_[name].push_back(&binary);
}

void Installation::add_foreign(const fs::path& path, Opener opener) {
  add_folders_of(path);
  if (files_.emplace(path, std::move(opener)).second) foreign_[path.filename()].push_back(path);
}

std::optional<fs::path> Installation::follow(fs::path folder, const std::string& relative) const {
  for (const std::string& step : split(relative, "/")) {
    if (step.empty() || step == ".") continue;
    if (step != "..") {
      folder /= step;
    } else if (folders_.contains(folder.generic_string())) {
      folder = folder.parent_path();
    } else {
      return std::nullopt;
    }
  }
  return folder;
}

const ElfBinary* Installation::at(const fs::path& path) const {
  const auto found = files_.find(path);
  return found == files_.end() ? nullptr : found->second();
}

const ElfBinary* Installation::search(const fs::path& folder, const Strings& entries,
                                      const std::string& name) const {
  for (const std::string& entry : entries) {
    const auto relative = below_origin(entry);
    const auto place = relative ? follow(folder, *relative) : std::nullopt;
    if (const ElfBinary* found = place ? at(*place / name) : nullptr) return found;
  }
  return nullptr;
}

std::vector<const ElfBinary*> Installation::own_named(const std::string& name) const {
  if (const auto found = by_file_name_.find(name); found != by_file_name_.end()) {
    return found->second;
  }
  const auto found = by_soname_.find(name);
  return found == by_soname_.end() ? std::vector<const ElfBinary*>() : found->second;
}

const ElfBinary* Installation::foreign_named(const std::string& name) const {
  // An archive holds no links, so libfoo.so.1 may be there only as libfoo.so.1.2 or as libfoo.so.
  const std::string stem = name.substr(0, name.find(".so")) + ".so";
  const ElfBinary* by_soname = nullptr;
  for (auto entry = foreign_.lower_bound(stem);
       entry != foreign_.end() && entry->first.starts_with(stem); ++entry) {
    if (entry->first != name && (by_soname != nullptr || foreign_.contains(name))) continue;
    for (const fs::path& path : entry->second) {
      const ElfBinary* binary = at(path);
      if (binary == nullptr) continue;
      if (entry->first == name) return binary;
      if (by_soname == nullptr && binary->linking().soname == name) by_soname = binary;
    }
  }
  return by_soname;
}

}  // namespace felloe::linkage
