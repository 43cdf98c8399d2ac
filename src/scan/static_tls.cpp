// A process sets a block of thread-local storage aside when it starts, and cannot enlarge it. A
// library that is loaded later and has initial-exec variables must fit into what is left of it.
#include <algorithm>
#include <set>

#include "base/format.hpp"
#include "scan/file_rules.hpp"

namespace felloe::scan {
namespace {

using Libraries = std::map<std::string, LibraryFacts>;

// glibc keeps 1664 bytes for all late libraries, and rounding can add up to 64. musl keeps none.
constexpr std::uint64_t glibc_reserve = 1664, glibc_rounding = 64;
// Three such libraries leave no room for libgomp, libGL or another wheel.
constexpr std::uint64_t large = 512;

// The module and the libraries of the wheel that are loaded with it.
std::vector<const LibraryFacts*> loaded_with(
    const LibraryFacts& module, const std::map<std::string, const LibraryFacts*>& by_name) {
  std::vector<const LibraryFacts*> loaded{&module};
  std::set<const LibraryFacts*> seen{&module};
  for (std::size_t i = 0; i < loaded.size(); ++i) {
    for (const std::string& name : loaded[i]->needed) {
      const auto found = by_name.find(name);
      if (found != by_name.end() && seen.insert(found->second).second)
        loaded.push_back(found->second);
    }
  }
  return loaded;
}

// For each library that keeps a module from being imported, the first such module.
std::map<std::string, std::string> find_failing_imports(const Libraries& libraries,
                                                        std::uint64_t room) {
  std::map<std::string, const LibraryFacts*> by_name;
  for (const auto& [member, library] : libraries) {
    for (const std::string& name : library.names) by_name.emplace(name, &library);
  }
  std::map<std::string, std::string> failing;
  for (const auto& [member, module] : libraries) {
    if (!module.is_module) continue;
    const std::vector<const LibraryFacts*> loaded = loaded_with(module, by_name);
    std::uint64_t total = 0;
    for (const LibraryFacts* library : loaded) total += std::min(library->static_tls, room + 1);
    if (total <= room) continue;
    failing.emplace((*std::ranges::max_element(loaded, {}, &LibraryFacts::static_tls))->member,
                    member);
  }
  return failing;
}

}  // namespace

void check_static_tls(const Libraries& libraries, bool is_for_musl, Findings& findings) {
  const auto failing =
      find_failing_imports(libraries, is_for_musl ? 0 : glibc_reserve + glibc_rounding);
  const std::string limit =
      is_for_musl ? "musl has none for a library that is loaded late"
                  : fmt::format("glibc has {} for all that Python loads", glibc_reserve);
  for (const auto& [member, library] : libraries) {
    const auto module = failing.find(member);
    const bool fails = module != failing.end();
    if (!fails && library.static_tls <= (is_for_musl ? 0 : large)) continue;
    std::string message =
        fmt::format("needs {} bytes of static TLS, and {}", library.static_tls, limit);
    if (fails) {
      message += fmt::format(", so {} cannot be imported",
                             module->second == member ? "it" : module->second);
    }
    FindingCollector(findings, member).add("FE8003", message).level =
        fails ? Level::error : Level::warning;
  }
}

}  // namespace felloe::scan
