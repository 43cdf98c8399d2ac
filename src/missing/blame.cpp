#include "missing/blame.hpp"

#include <algorithm>
#include <set>

#include "missing/messages.hpp"

namespace felloe::missing {
namespace {

using Needs = std::vector<Need>;

void append(Needs& needs, const Needs& more) {
  needs.insert(needs.end(), more.begin(), more.end());
}

// "libjpeg", "jpeg" and "-ljpeg" all mean the same library.
bool names_library(const FailureReason& reason, std::string_view name) {
  // A shorter one, such as the z of -lz, is also a word of many other messages.
  constexpr std::size_t shortest_bare_name = 3;
  const std::string bare(name.starts_with("lib") ? name.substr(3) : name);
  return reason.mentions("lib" + bare) || reason.mentions("l" + bare) ||
         (bare.size() >= shortest_bare_name && reason.mentions(bare));
}

bool names_need(const FailureReason& reason, const Need& need) {
  if (need.kind == Kind::header || need.kind == Kind::program) return reason.mentions(need.name);
  return names_library(reason, need.name);
}

// A project checks for jpeglib.h, and then says that it needs libjpeg.
bool names_provider(const FailureReason& reason, const Provider& provider) {
  Strings names{provider.name};
  for (const Kind kind : {Kind::library, Kind::pkg_config, Kind::cmake})
    extend(names, provider.names.at(kind));
  return std::ranges::any_of(names,
                             [&](const std::string& name) { return names_library(reason, name); });
}

// Where the last failure has another cause, such as a mistake in the code, the build outlived the
// earlier ones.
Needs from_own_compiles(const Evidence& evidence, const FailureReason& reason) {
  Needs needs;
  for (const FailedCompile& compile : evidence.compiles) {
    if (compile.is_probe) continue;
    const Needs lacked = needs_in_diagnostics(compile.diagnostics);
    if (lacked.empty()) needs.clear();
    append(needs, lacked);
  }
  return reason.is_failed_command() ? needs : Needs{};
}

Needs failed_lookups(const Evidence& evidence, const FailureReason& reason) {
  Needs lookups = evidence.pkg_config_misses;
  for (const FailedCompile& compile : evidence.compiles)
    append(lookups, needs_in_diagnostics(compile.diagnostics));
  for (const Need& need : evidence.path_misses) {
    // Only CMake looks on PATH for anything but programs.
    if (need.kind == Kind::program || reason.is_from_cmake()) lookups.push_back(need);
  }
  return lookups;
}

Needs first_of_each_provider(const Needs& needs) {
  Needs known;
  Needs unknown;
  std::set<const Provider*> seen;
  for (const Need& need : needs) {
    if (const Provider* provider = provider_of(need)) {
      if (seen.insert(provider).second) known.push_back(need);
    } else if (std::ranges::find(unknown, need) == unknown.end()) {
      unknown.push_back(need);
    }
  }
  return known.empty() ? unknown : known;
}

}  // namespace

std::vector<Need> causes_of_failure(const Evidence& evidence, const Strings& installed) {
  const FailureReason reason(evidence.output);
  Needs causes = from_own_compiles(evidence, reason);
  append(causes, reason.stated_needs());

  // A build may look for a library in several ways, of which one is enough.
  Needs lookups = failed_lookups(evidence, reason);
  std::erase_if(lookups, [&](const Need& need) {
    const Provider* provider = provider_of(need);
    return provider != nullptr && has(installed, provider->name);
  });

  // The most exact naming wins, since an error on one library often speaks of others too.
  for (const Need& need : lookups) {
    if (names_need(reason, need)) causes.push_back(need);
  }
  if (std::ranges::none_of(causes, provider_of)) {
    for (const Need& need : lookups) {
      const Provider* provider = provider_of(need);
      if (provider != nullptr && names_provider(reason, *provider)) causes.push_back(need);
    }
  }
  return first_of_each_provider(causes);
}

std::vector<Need> causes_of_omission(const std::vector<FailedCompile>& compiles) {
  Needs causes;
  for (const FailedCompile& compile : compiles)
    append(causes, needs_in_diagnostics(compile.diagnostics));
  std::erase_if(causes, [](const Need& need) { return provider_of(need) == nullptr; });
  return first_of_each_provider(causes);
}

}  // namespace felloe::missing
