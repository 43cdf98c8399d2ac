#include "linkage/python_abi.hpp"

#include <algorithm>
#include <map>
#include <set>

#include "base/format.hpp"
#include "linkage/stable_abi.hpp"

namespace felloe::linkage {
namespace {

// Of "cp312" or "cp313t".
std::optional<unsigned> minor_of(std::string_view tag) {
  if (!tag.starts_with("cp3")) return std::nullopt;
  return parse_number(tag.substr(3, tag.find_first_not_of("0123456789", 3) - 3));
}

bool suits_platform(std::string_view name, const SuffixPlatform& platform, unsigned minor) {
  return name == platform.name || (minor < 11 && name == platform.older_name);
}

bool is_extension_module(const Binary& binary) {
  const fs::path member = binary.member;
  std::string stem = split(member.filename().string(), ".").at(0);
  if (stem == "__init__") stem = member.parent_path().filename().string();
  const Strings entries{"PyInit_" + stem, "PyModExport_" + stem, "_cffi_pypyinit_" + stem,
                        "HPyInit_" + stem};
  return std::ranges::any_of(binary.symbol_names().exports, [&](std::string_view symbol) {
    return has(entries, symbol) || symbol.starts_with("PyInitU_");
  });
}

// Whether every Python that allows the two tags imports a file with this suffix.
bool imports(const std::string& suffix, const std::string& python, const std::string& abi,
             const SuffixPlatform& platform) {
  if (suffix == "so") return true;
  const bool threaded = abi.ends_with('t') || abi.ends_with("td");
  if (suffix == "abi3t.so") return minor_of(python) >= 15U;
  if (suffix == "abi3.so") return !threaded && !python.starts_with("pp");
  if (!suffix.starts_with("cpython-")) return !python.starts_with("cp") && abi != "none";
  // "cp312-none" allows one version of Python too.
  const std::string& exact = abi == "none" ? python : abi;
  const auto minor = minor_of(exact);
  if (!minor) return false;
  const auto parts = split_once(std::string_view(suffix).substr(8, suffix.size() - 11), "-");
  if (!parts) return suffix == fmt::format("cpython-{}.so", exact.substr(2));
  const bool version =
      parts->first == exact.substr(2) || (abi == "none" && parts->first == exact.substr(2) + "m");
  return version && suits_platform(parts->second, platform, *minor);
}

}  // namespace

bool is_python_symbol(std::string_view name) {
  if (name.starts_with('_')) name.remove_prefix(1);
  return name.starts_with("Py") || name.starts_with("PY_") || name.starts_with("GraalPy");
}

Findings check_stable_abi(const wheel::WheelName& name,
                          const std::vector<const Binary*>& libraries) {
  if (!has(name.abi_tags, "abi3") && !has(name.abi_tags, "abi3t")) return {};
  unsigned oldest = -1;
  for (const std::string& tag : name.python_tags)
    oldest = std::min(oldest, minor_of(tag).value_or(2));

  std::set<std::string_view> own;
  std::vector<std::pair<const Binary*, std::string_view>> uses;
  for (const Binary* binary : libraries) {
    const SymbolNames symbols = binary->symbol_names();
    for (const std::string_view symbol : symbols.exports) {
      if (is_python_symbol(symbol)) own.insert(symbol);
    }
    for (const std::string_view symbol : symbols.imports) {
      if (is_python_symbol(symbol)) uses.emplace_back(binary, symbol);
    }
  }
  // By file, then by the version that has the symbols; 0 for none.
  std::map<std::pair<std::string, unsigned>, Strings> faults;
  for (const auto& [binary, symbol] : uses) {
    const auto since = stable_abi_since(symbol);
    if (own.contains(symbol) || (since && *since <= oldest)) continue;
    faults[{binary->member, since.value_or(0)}].emplace_back(symbol);
  }
  Findings findings;
  for (auto& [key, symbols] : faults) {
    std::ranges::sort(symbols);
    if (key.second == 0 && !knows_stable_abi_of(oldest)) {
      findings.push_back(
          {"stable-abi", Level::warning, key.first,
           fmt::format(
               "uses {}; felloe does not know whether that is in the stable ABI of Python 3.{}",
               some_of(symbols), oldest),
           symbols});
      continue;
    }
    const std::string why =
        key.second == 0 ? "outside the stable ABI"
                        : fmt::format("in the stable ABI from Python 3.{}, but the tag says 3.{}",
                                      key.second, oldest);
    findings.push_back({"stable-abi", Level::error, key.first,
                        fmt::format("uses {}, {}", some_of(symbols), why), symbols});
  }
  return findings;
}

Findings check_module_suffixes(const wheel::WheelName& name,
                               const std::vector<const Binary*>& libraries,
                               const SuffixPlatform& platform) {
  // A wheel may hold one module several times, each for another Python.
  std::map<std::string, Strings> suffixes;
  for (const Binary* binary : libraries) {
    const std::string file = binary->file_name();
    const auto parts = split_once(file, ".");
    const Strings module_suffixes{"so",           "abi3.so",  "abi3t.so",
                                  "cpython-*.so", "pypy*.so", "graalpy*.so"};
    if (!parts || !glob_match_any(module_suffixes, parts->second)) continue;
    const std::size_t stem = binary->member.size() - parts->second.size() - 1;
    suffixes[binary->member.substr(0, stem)].emplace_back(parts->second);
  }
  Findings findings;
  for (const auto& [stem, present] : suffixes) {
    Strings failing_tags;
    for (const std::string& python : name.python_tags) {
      for (const std::string& abi : name.abi_tags) {
        // With sets of tags, as in cp311.cp312-cp311.cp312, some pairs fit no Python.
        if (minor_of(abi) && minor_of(abi) != minor_of(python)) continue;
        const auto is_imported = [&](const std::string& suffix) {
          return imports(suffix, python, abi, platform);
        };
        if (std::ranges::none_of(present, is_imported)) failing_tags.push_back(python + "-" + abi);
      }
    }
    if (failing_tags.empty()) continue;
    const std::string member = stem + "." + present.front();
    const auto binary = std::ranges::find(libraries, member, &Binary::member);
    // A library that is opened by its path, as with ctypes, may have any name.
    if (!is_extension_module(**binary)) continue;
    findings.push_back(
        {"module-suffix", Level::error, member,
         fmt::format("has a suffix that not every Python of the tag {} on {} imports",
                     join(failing_tags, ", "), platform.name)});
  }
  return findings;
}

}  // namespace felloe::linkage
