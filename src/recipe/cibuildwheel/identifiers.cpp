#include "recipe/cibuildwheel/identifiers.hpp"

#include <algorithm>

#include "recipe/values.hpp"
#include "wheel/version.hpp"

namespace felloe::recipe::cibuildwheel {
namespace {

struct KnownPython {
  std::string tag, version;
  std::string group;  // of `enable`; empty where it needs none
};

// As of cibuildwheel 4.4.
const std::vector<KnownPython> known_pythons{
    {"cp39", "3.9"},
    {"cp310", "3.10"},
    {"cp311", "3.11"},
    {"cp312", "3.12"},
    {"cp313", "3.13"},
    {"cp314", "3.14"},
    {"cp314t", "3.14"},
    {"cp315", "3.15"},
    {"cp315t", "3.15"},
    {"pp39", "3.9", "pypy-eol"},
    {"pp310", "3.10", "pypy-eol"},
    {"pp311", "3.11", "pypy"},
    {"pp312", "3.12", "pypy"},
    {"gp312_250", "3.12", "graalpy"},
    {"gp313_253", "3.13", "graalpy"},
    // Only cibuildwheel 3 has this one, and projects still have settings for that release.
    {"cp313t", "3.13", "cpython-freethreading"}};

bool exists(const Identifier& identifier) {
  if (identifier.python.starts_with("cp")) return true;
  return has({"manylinux_x86_64", "manylinux_aarch64", "win_amd64", "macosx_x86_64",
              "macosx_arm64"},
             identifier.platform()) ||
         (identifier.python.starts_with("pp") && identifier.platform() == "manylinux_i686");
}

// The CPythons that `build` spells out, as "cp316-*" does and "cp3*" does not.
std::set<Interpreter> named_pythons(const Options& options, const System& system) {
  std::set<Interpreter> named;
  for (const std::string& pattern : selector_patterns(options.get("build", system.name))) {
    const std::string tag = pattern.substr(0, pattern.find_first_of("-*"));
    if (const auto python = find_python(tag); python && python->abi_tag() == tag)
      named.insert(*python);
  }
  return named;
}

// A release that is newer than the list counts once the settings name it.
std::vector<KnownPython> pythons_of(const Options& options, const System& system) {
  std::vector<KnownPython> pythons = known_pythons;
  for (const Interpreter& python : named_pythons(options, system)) {
    if (std::ranges::count(pythons, python.abi_tag(), &KnownPython::tag) == 0)
      pythons.push_back({python.abi_tag(), python.version.text()});
  }
  return pythons;
}

}  // namespace

std::vector<Architecture> selected_architectures(const Options& options, const System& system) {
  const Setting archs = options.get("archs", system.name);
  std::vector<Architecture> selected;
  for (const std::string& word : split_lists({archs.empty() ? "auto" : archs.joined(" ")})) {
    const auto meaning = system.architectures.find(to_lower(word));
    if (meaning == system.architectures.end()) {
      Strings choices;
      for (const auto& [name, meant] : system.architectures) {
        if (!name.starts_with("auto") && !has({"all", "native"}, name)) choices.push_back(name);
      }
      archs.layers.back().refuse(fmt::format("\"{}\" is no architecture of {}", word, system.name),
                                 "the choices are " + join(choices, ", ") + ", auto and all");
    }
    for (const Architecture arch : meaning->second) {
      if (std::ranges::count(selected, arch) == 0) selected.push_back(arch);
    }
  }
  return selected;
}

std::vector<Identifier> offered_identifiers(const Options& options, const System& system,
                                            const std::vector<Architecture>& architectures,
                                            const std::string& requires_python) {
  const Setting enable = options.get("enable", system.name);
  const Strings groups = split_words(enable.joined(" "));
  const Strings known = split_words(
      "all cpython-freethreading cpython-prerelease graalpy pyodide-eol pyodide-prerelease pypy "
      "pypy-eol");
  for (const std::string& group : groups) {
    if (!has(known, group))
      enable.layers.back().refuse(fmt::format("there is no group \"{}\" to enable", group),
                                  suggest(group, known));
  }
  const auto allowed =
      within("requires-python", [&] { return wheel::SpecifierSet::parse(requires_python); });
  const std::vector<KnownPython> pythons = pythons_of(options, system);
  std::vector<Identifier> offered;
  for (const Family family : system.families) {
    for (const Architecture arch : architectures) {
      for (const auto& [tag, version, group] : pythons) {
        const bool enabled =
            group.empty() || has(groups, group) || (has(groups, "all") && tag != "cp313t");
        const Identifier identifier{tag, family, arch};
        if (enabled && exists(identifier) &&
            allowed.contains(wheel::Version::parse(version + ".99")))
          offered.push_back(identifier);
      }
    }
  }
  return offered;
}

bool is_selected(const Options& options, const Identifier& identifier) {
  const Setting build = options.get("build", identifier.system().name);
  return (build.empty() || selector_matches(build, identifier.text())) &&
         !selector_matches(options.get("skip", identifier.system().name), identifier.text());
}

}  // namespace felloe::recipe::cibuildwheel
