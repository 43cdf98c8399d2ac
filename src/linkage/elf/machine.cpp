#include "linkage/elf/machine.hpp"

#include <algorithm>
#include <deque>
#include <set>
#include <utility>

#include "base/error.hpp"
#include "linkage/format.hpp"

namespace felloe::linkage {
namespace {

constexpr unsigned most_links = 40;  // as in the kernel

std::string substitute(const std::string& entry, const std::string& token,
                       const std::string& value) {
  return replace_all(replace_all(entry, "${" + token + "}", value), "$" + token, value);
}

bool is_file(const fs::path& path) {
  std::error_code ignored;
  return fs::is_regular_file(path, ignored);
}

}  // namespace

Machine::Machine(const fs::path& root, Target target) : target_(target) {
  require_host_for(target.os);
  std::error_code problem;
  root_ = fs::canonical(root, problem);
  if (problem || !fs::is_directory(root_)) fail("the sysroot {} is not a folder", root);
}

fs::path Machine::rooted(const fs::path& path) const {
  if (path.is_relative()) return fs::absolute(path.empty() ? "." : path);
  return is_inside(path, root_) ? path : root_ / path.relative_path();
}

std::optional<fs::path> Machine::real_path(const fs::path& path) const {
  std::error_code problem;
  if (root_ == root_.root_path()) {
    fs::path real = fs::canonical(path, problem);
    return problem ? std::nullopt : std::optional(std::move(real));
  }
  const fs::path whole = fs::absolute(path);
  std::deque<fs::path> steps(whole.begin(), whole.end());
  fs::path real;
  for (unsigned links = 0; !steps.empty();) {
    const fs::path step = steps.front();
    steps.pop_front();
    if (step == ".." && real != root_) real = real.parent_path();
    if (step.empty() || step == "." || step == "..") continue;
    const fs::file_status status = fs::symlink_status(real / step, problem);
    if (problem) return std::nullopt;
    if (!fs::is_symlink(status)) {
      real /= step;
      continue;
    }
    fs::path to = fs::read_symlink(real / step);
    if (++links > most_links) return std::nullopt;
    if (to.is_absolute() && is_inside(real, root_)) to = rooted(to);
    steps.insert(steps.begin(), to.begin(), to.end());
  }
  return real;
}

ElfBinary* Machine::library_at(const fs::path& path) {
  const auto [tried, first] = tried_.try_emplace(path.string(), nullptr);
  if (!first) return tried->second;
  const auto real = real_path(path);
  if (!real || !is_file(*real)) return nullptr;
  std::unique_ptr<ElfBinary>& binary = opened_[*real];
  if (!binary) {
    const auto identity = elf::identify(MappedFile(*real).view());
    if (!identity || identity->header.type != elf::et::dyn ||
        identity->architecture() != name_of(target_.arch)) {
      return nullptr;
    }
    binary = ElfBinary::open(*real);
  }
  if (binary->elf.loadable() && binary->fits(target_)) tried->second = binary.get();
  return tried->second;
}

Strings Machine::library_folder_names() const {
  const bool narrow = target_.arch == Arch::i686 || target_.arch == Arch::armv7l;
  return {"lib/" + multiarch(target_), narrow ? "lib32" : "lib64", "lib"};
}

std::vector<fs::path> Machine::expand(const std::string& entry, const fs::path& origin) const {
  const bool from_origin = contains(entry, "$ORIGIN") || contains(entry, "${ORIGIN}");
  if (from_origin && origin.empty()) return {};
  const std::string partly = substitute(entry, "PLATFORM", name_of(target_.arch));
  std::vector<fs::path> folders;
  // Each distribution has its own value for $LIB.
  for (const std::string& lib : library_folder_names()) {
    const fs::path plain = substitute(substitute(partly, "LIB", lib), "ORIGIN", origin);
    const fs::path folder = from_origin ? plain : rooted(plain);
    if (folders.empty() || folders.back() != folder) folders.push_back(folder);
  }
  return folders;
}

// The format that glibc has written since 2.2, alone or behind the older one.
void Machine::read_cache() {
  const auto path = real_path(rooted("/etc/ld.so.cache"));
  if (!path || !is_file(*path)) return;
  constexpr std::uint64_t header_size = 48, entry_size = 24;
  try {
    const MappedFile file(*path);
    const ByteView cache = file.view().from(file.view().text().find("glibc-ld.so.cache1.1"));
    const Endian endian = (cache.read<std::uint8_t>(28) & 3) == 3 ? Endian::big : Endian::little;
    const auto count = cache.read<std::uint32_t>(20, endian);
    for (std::uint64_t i = 0; i < count; ++i) {
      const ByteView entry = cache.sub(header_size + i * entry_size, entry_size);
      if (entry.read<std::uint64_t>(16) != 0) continue;
      cache_.emplace(cache.c_string(entry.read<std::uint32_t>(4, endian)),
                     cache.c_string(entry.read<std::uint32_t>(8, endian)));
    }
  } catch (const Error&) {
    cache_.clear();  // the loader does without a broken cache too
  }
}

void Machine::read_configuration(const fs::path& file, unsigned depth) {
  const auto real = real_path(file);
  if (!real || !is_file(*real) || depth > 4) return;
  for (const std::string& line : split_lines(read_file(*real))) {
    const Strings words = split_lists({line.substr(0, line.find('#'))}, ":");
    for (const std::string& word : words) {
      if (words[0] != "include") {
        if (word.starts_with('/')) folders_.push_back(word);
        continue;
      }
      if (&word == words.data()) continue;
      const fs::path pattern = word.starts_with('/') ? rooted(word) : file.parent_path() / word;
      std::set<fs::path> matches;
      std::error_code absent;
      for (const auto& entry :
           fs::directory_iterator(real_path(pattern.parent_path()).value_or(""), absent)) {
        if (glob_match(pattern.filename().string(), entry.path().filename().string())) {
          matches.insert(entry.path());
        }
      }
      for (const fs::path& match : matches) read_configuration(match, depth + 1);
    }
  }
}

void Machine::read_system() {
  if (target_.libc == Libc::musl) {
    read_configuration(rooted("/etc/" + replace_all(loader_name(target_), ".so.1", ".path")), 0);
    if (folders_.empty()) folders_ = {"/lib", "/usr/local/lib", "/usr/lib"};
    return;
  }
  read_cache();
  read_configuration(rooted("/etc/ld.so.conf"), 0);
  for (const std::string& lib : library_folder_names())
    extend(folders_, {"/" + lib, "/usr/" + lib});
}

std::vector<fs::path> Machine::system_candidates(const std::string& name) {
  if (!std::exchange(system_read_, true)) read_system();
  std::vector<fs::path> candidates;
  for (auto [entry, end] = cache_.equal_range(name); entry != end; ++entry) {
    candidates.push_back(rooted(entry->second));
  }
  for (const std::string& folder : folders_) candidates.push_back(rooted(folder) / name);
  return candidates;
}

const ElfBinary* Machine::system_library(const std::string& name) {
  for (const fs::path& path : system_candidates(name)) {
    if (const ElfBinary* library = library_at(path)) return library;
  }
  return nullptr;
}

}  // namespace felloe::linkage
