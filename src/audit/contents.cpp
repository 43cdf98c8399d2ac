#include "audit/contents.hpp"

#include <algorithm>

#include "audit/libraries.hpp"
#include "base/error.hpp"
#include "base/system.hpp"

namespace felloe::audit {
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

// Extension modules say more about the target than tools and test data do.
std::size_t weight(std::string_view name) {
  if (is_module_name(name)) return std::size_t{1} << 40;
  return is_library_name(name) ? std::size_t{1} << 20 : 1;
}

std::optional<Target> tagged_target(const wheel::Wheel& wheel) {
  for (const std::string& tag : wheel.name().platform_tags) {
    if (auto target = target_of_tag(tag)) return target;
  }
  return std::nullopt;
}

std::string choose_architecture(const std::vector<Candidate>& candidates,
                                const std::optional<Target>& wanted,
                                const std::optional<Target>& tagged) {
  std::map<std::string, std::size_t> counts;
  for (const auto& [member, architecture] : candidates) {
    if (!architecture.empty()) counts[architecture] += weight(member.name);
  }
  const std::string named = wanted ? wanted->architecture : tagged ? tagged->architecture : "";
  if (counts.empty()) return named.empty() ? host_architecture() : named;
  std::string most = most_common(counts);
  const std::size_t module = weight("a.abi3.so");
  if (counts.contains(named) && (counts[named] >= module || counts[most] < module)) return named;
  if (wanted) fail("its binaries are for {}, not for {}", most, named);
  return most;
}

Libc choose_libc(const std::vector<std::unique_ptr<Binary>>& binaries,
                 const std::optional<Target>& wanted, const std::optional<Target>& tagged) {
  std::map<Libc, std::size_t> counts;
  for (const auto& binary : binaries) {
    if (const auto libc = binary->libc()) counts[*libc] += weight(binary->member);
  }
  const Libc named = wanted.value_or(tagged.value_or(Target{})).libc;
  if (counts.empty() || (wanted && counts.contains(named))) return named;
  const Libc most = most_common(counts);
  if (wanted) {
    fail("its binaries are linked to {}, so it needs a {} tag",
         most == Libc::musl ? "musl" : "glibc", most == Libc::musl ? "musllinux" : "manylinux");
  }
  return counts[named] == counts[most] ? named : most;
}

// Null for what only begins as an ELF file does, and is by its name and mode no binary.
std::unique_ptr<Binary> read_binary(const wheel::Wheel& wheel, const wheel::Member& member,
                                    Strings& warnings) {
  const ByteView bytes = wheel.content(member.name);
  try {
    auto binary = std::make_unique<Binary>(bytes);
    binary->member = member.name;
    return binary->elf.loadable() ? std::move(binary) : nullptr;
  } catch (const Error& error) {
    const bool runs = (member.mode & 0111) != 0 && !contains(base_name(member.name), ".");
    const bool sample = glob_match_any({"*/test/*", "*/tests/*", "*/testdata/*", "*/fixtures/*"},
                                       "/" + member.name);
    if ((is_library_name(member.name) || runs) && (!sample || is_module_name(member.name))) {
      throw Error(fmt::format("{}: {}", member.name, error.what()),
                  "build it again; if it is only data, pass it over with --ignore");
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
  target.architecture = choose_architecture(candidates, wanted, tagged);
  for (const auto& [member, architecture] : candidates) {
    if (!architecture.empty() && architecture != target.architecture) {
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
                                   target.architecture,
                                   target.libc == Libc::musl ? "musl" : "glibc"));
  }
}

}  // namespace felloe::audit
