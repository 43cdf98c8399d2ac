#include "linkage/elf/contents.hpp"

#include <algorithm>

#include "base/error.hpp"
#include "linkage/elf/names.hpp"
#include "linkage/elf/system.hpp"
#include "linkage/format.hpp"
#include "linkage/python_abi.hpp"

namespace felloe::linkage {
namespace {

struct Candidate {
  wheel::Member member;
  std::string architecture;  // empty where the header is malformed
};

bool is_module_name(std::string_view name) {
  return glob_match_any({"*.cpython-3*.so", "*.abi3.so", "*.abi3t.so", "*.pypy*.so"}, name);
}

template <typename Key>
Key most_common(const std::map<Key, std::size_t>& counts) {
  return std::ranges::max_element(counts, {}, [](const auto& entry) { return entry.second; })
      ->first;
}

constexpr std::size_t module_weight = std::size_t{1} << 40;

// Extension modules say more about the target than tools and test data do.
std::size_t weight(std::string_view name) {
  if (is_module_name(name)) return module_weight;
  return is_so_name(name) ? std::size_t{1} << 20 : 1;
}

std::optional<Target> tagged_target(const wheel::Wheel& wheel) {
  for (const std::string& tag : wheel.name().platform_tags) {
    if (auto target = linux_target_of_tag(tag)) return target;
  }
  return std::nullopt;
}

Arch choose_architecture(const std::vector<Candidate>& candidates,
                         const std::optional<Target>& wanted, const std::optional<Target>& tagged) {
  std::map<std::string, std::size_t> counts;
  for (const auto& [member, architecture] : candidates) {
    if (!architecture.empty()) counts[architecture] += weight(member.name);
  }
  const std::optional<Target>& given = wanted ? wanted : tagged;
  if (counts.empty()) return given ? given->arch : host_arch();
  const std::string most = most_common(counts);
  if (given) {
    const auto named = counts.find(name_of(given->arch));
    if (named != counts.end() && (named->second >= module_weight || counts[most] < module_weight)) {
      return given->arch;
    }
  }
  if (wanted) fail("its binaries are for {}, not for {}", most, wanted->arch);
  return Json(most).get<Arch>();
}

Libc choose_libc(const std::vector<std::unique_ptr<ElfBinary>>& binaries,
                 const std::optional<Target>& wanted, const std::optional<Target>& tagged) {
  std::map<Libc, std::size_t> counts;
  for (const auto& binary : binaries) {
    if (const auto libc = binary->libc()) counts[*libc] += weight(binary->member);
  }
  Libc named = tagged ? tagged->libc : Libc::glibc;
  if (wanted) named = wanted->libc;
  if (counts.empty() || (wanted && counts.contains(named))) return named;
  const Libc most = most_common(counts);
  if (wanted) {
    fail("its binaries are linked to {}, so it needs a {} tag", most,
         most == Libc::musl ? "musllinux" : "manylinux");
  }
  return counts[named] == counts[most] ? named : most;
}

// Null for a file that cannot be loaded. A malformed one is an error if its name or mode is that
// of a binary, and is otherwise taken as data.
std::unique_ptr<ElfBinary> read_binary(const wheel::Wheel& wheel, const wheel::Member& member,
                                       Strings& warnings) {
  const ByteView bytes = wheel.content(member.name);
  try {
    auto binary = std::make_unique<ElfBinary>(bytes);
    binary->member = member.name;
    return binary->elf.loadable() ? std::move(binary) : nullptr;
  } catch (const Error& error) {
    const bool runs = (member.mode & 0111) != 0 && !contains(base_name(member.name), ".");
    const bool sample = glob_match_any({"*/test/*", "*/tests/*", "*/testdata/*", "*/fixtures/*"},
                                       "/" + member.name);
    if ((is_so_name(member.name) || runs) && (!sample || is_module_name(member.name))) {
      throw malformed_member(member.name, error);
    }
    warnings.push_back(fmt::format("{} is taken as data: {}", member.name, error.what()));
    return nullptr;
  }
}

}  // namespace

Contents::Contents(const wheel::Wheel& wheel, const std::optional<Target>& wanted,
                   const Strings& ignore)
    : installation(wheel.name()) {
  std::vector<Candidate> candidates;
  for (const wheel::Member& member : wheel.members()) {
    installation.add_folders_of(installation.path_of(wheel.location(member.name)));
    if (glob_match_any(ignore, member.name)) continue;
    const Bytes head = wheel.head(member.name);
    if (!elf::has_magic(head)) {
      if (is_module_name(member.name) && !contains(member.name, "-darwin.")) {
        warnings.push_back(member.name + " is named as an extension module, but is no ELF file");
      }
      continue;
    }
    const auto identity = elf::identify(head);
    if (identity && (!identity->linked() || identity->architecture().empty())) continue;
    candidates.push_back({member, identity ? std::string(identity->architecture()) : ""});
  }
  const auto tagged = tagged_target(wheel);
  target = linux_target(choose_architecture(candidates, wanted, tagged));
  for (const auto& [member, architecture] : candidates) {
    if (!architecture.empty() && architecture != name_of(target.arch)) {
      foreign.push_back(member.name);
    } else if (auto binary = read_binary(wheel, member, warnings)) {
      binaries.push_back(std::move(binary));
    }
  }
  target.libc = choose_libc(binaries, wanted, tagged);
  std::erase_if(binaries, [&](const auto& binary) {
    if (!binary->fits(target)) foreign.push_back(binary->member);
    return !binary->fits(target);
  });
  for (const auto& binary : binaries) {
    binary->installed = installation.path_of(wheel.location(binary->member));
    installation.add(*binary);
  }
  for (const std::string& name : foreign) {
    warnings.push_back(fmt::format("{} is not for {} with {}, so it is taken as data", name,
                                   target.arch, target.libc));
  }
}

std::vector<const ElfBinary*> Contents::list() const {
  std::vector<const ElfBinary*> all;
  for (const auto& binary : binaries) all.push_back(binary.get());
  return all;
}

Findings Contents::check_python_abi(const wheel::WheelName& name) const {
  std::vector<const Binary*> libraries;
  for (const auto& binary : binaries) {
    if (!binary->elf.is_program()) libraries.push_back(binary.get());
  }
  Findings findings = check_stable_abi(name, libraries);
  // Before 3.11 a Python on musl names itself as one on glibc does.
  append(findings, check_module_suffixes(
                       name, libraries, {multiarch(target), multiarch(linux_target(target.arch))}));
  return findings;
}

void Contents::add_distribution(const Distribution& distribution) {
  for (const std::string& member : distribution.members()) {
    if (!is_so_name(member) || member.starts_with('/')) continue;
    const fs::path path = installation.path_of(distribution.location(member)).lexically_normal();
    installation.add_foreign(
        path, [this, &distribution, &member, path] { return open(distribution, member, path); });
  }
}

const ElfBinary* Contents::open(const Distribution& distribution, const std::string& member,
                                const fs::path& installed) {
  const auto [entry, first] = opened_.try_emplace(installed);
  if (!first) return entry->second.get();
  const auto bytes = distribution.content(member);
  if (!bytes || !elf::has_magic(*bytes)) return nullptr;
  const fs::path file = distribution.file(member);
  auto binary = within(file.empty() ? distribution.name() + ": " + member : file.string(),
                       [&] { return std::make_unique<ElfBinary>(*bytes); });
  if (!binary->elf.loadable() || !binary->fits(target)) return nullptr;
  binary->member = member;
  binary->file = file;
  binary->installed = installed;
  binary->distribution = distribution.name();
  entry->second = std::move(binary);
  return entry->second.get();
}

}  // namespace felloe::linkage
