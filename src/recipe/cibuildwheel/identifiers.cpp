#include "recipe/cibuildwheel/identifiers.hpp"

#include "wheel/version.hpp"

namespace felloe::recipe::cibuildwheel {
namespace {

struct Interpreter {
  std::string tag, version;
  std::string group;  // of `enable`; empty where it needs none
};

// As of cibuildwheel 4.4.
const std::vector<Interpreter> interpreters{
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
    // It went with cibuildwheel 3, whose settings are still about.
    {"cp313t", "3.13", "cpython-freethreading"}};

bool exists(const Identifier& identifier) {
  if (identifier.python.starts_with("cp")) return true;
  return has({"manylinux_x86_64", "manylinux_aarch64", "win_amd64"}, identifier.platform()) ||
         (identifier.python.starts_with("pp") && identifier.platform() == "manylinux_i686");
}

}  // namespace

std::string Identifier::platform() const {
  if (family != "win") return family + "_" + architecture;
  return architecture == "i686" ? "win32" : architecture == "x86_64" ? "win_amd64" : "win_arm64";
}

Strings selected_architectures(const Options& options, const std::string& system) {
  const bool windows = system == "windows";
  const std::string native = host_architecture();
  std::map<std::string, Strings> names{
      {"auto", {native}}, {"native", {native}}, {"auto64", {native}}};
  names["auto32"] = {native == "x86_64" ? "i686" : "armv7l"};
  names["all"] = split_words(windows ? "x86_64 i686 aarch64"
                                     : "x86_64 i686 aarch64 ppc64le s390x armv7l riscv64");
  if (windows) {
    names.insert({{"amd64", {"x86_64"}}, {"x86", {"i686"}}, {"arm64", {"aarch64"}}});
    if (native == "x86_64") names["auto"].emplace_back("i686");
  }
  for (const std::string& name : windows ? Strings{} : Strings(names["all"])) names[name] = {name};

  const Setting archs = options.get("archs", system);
  Strings selected;
  for (const std::string& word : split_lists({archs.empty() ? "auto" : archs.joined(" ")})) {
    if (!names.contains(to_lower(word)))
      archs.layers.back().refuse(fmt::format("\"{}\" is no architecture of {}", word, system),
                                 "the choices are " + join(names["all"], ", ") + ", auto and all");
    for (const std::string& architecture : names[to_lower(word)]) {
      if (!has(selected, architecture)) selected.push_back(architecture);
    }
  }
  return selected;
}

std::vector<Identifier> offered_identifiers(const Options& options, const std::string& system,
                                            const Strings& architectures,
                                            const std::string& requires_python) {
  const Setting enable = options.get("enable", system);
  const Strings groups = split_words(enable.joined(" "));
  const Strings known = split_words(
      "all cpython-freethreading cpython-prerelease graalpy pyodide-eol pyodide-prerelease pypy "
      "pypy-eol");
  for (const std::string& group : groups) {
    if (!has(known, group))
      enable.layers.back().refuse(fmt::format("there is no group \"{}\" to enable", group),
                                  suggest(group, known));
  }
  const auto admitted =
      within("requires-python", [&] { return wheel::SpecifierSet::parse(requires_python); });
  std::vector<Identifier> offered;
  for (const std::string& family :
       split_words(system == "windows" ? "win" : "manylinux musllinux")) {
    for (const std::string& architecture : architectures) {
      for (const auto& [tag, version, group] : interpreters) {
        const bool enabled =
            group.empty() || has(groups, group) || (has(groups, "all") && tag != "cp313t");
        const Identifier identifier{tag, family, architecture};
        if (enabled && exists(identifier) &&
            admitted.contains(wheel::Version::parse(version + ".99")))
          offered.push_back(identifier);
      }
    }
  }
  return offered;
}

bool is_selected(const Options& options, const Identifier& identifier) {
  const Setting build = options.get("build", identifier.system());
  return (build.empty() || selector_matches(build, identifier.text())) &&
         !selector_matches(options.get("skip", identifier.system()), identifier.text());
}

}  // namespace felloe::recipe::cibuildwheel
