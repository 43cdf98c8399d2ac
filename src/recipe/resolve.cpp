#include "recipe/resolve.hpp"

#include <algorithm>
#include <set>

#include "base/os.hpp"
#include "recipe/feasible.hpp"
#include "recipe/matrix.hpp"
#include "recipe/values.hpp"
#include "wheel/version.hpp"

namespace felloe::recipe {
namespace {

const Strings top_level{"matrix", "when", "format"};

Build start_build(const Cell& cell) {
  Build build;
  if (on_windows) build.environment.kind = "host";
  Strings labels;
  for (const AxisValue& value : cell) {
    build.axes[value.axis] = value.value;
    labels.push_back(value.label);
  }
  build.id = join(labels, "-");
  build.variant = build.id.substr(labels[0].size() + 1);
  build.python = build.axes["python"];
  build.platform = build.axes["platform"];
  if (build.axes.contains("accelerator")) build.accelerator = build.axes["accelerator"];
  return build;
}

Variables placeholder_values(const Build& build) {
  Variables values = build.axes;
  values.insert({{"id", build.id},
                 {"accelerator", build.accelerator},
                 {"arch", parse_platform(build.platform).architecture}});
  return values;
}

class Resolver {
 public:
  Resolver(const Recipe& recipe, const Inquiries& inquiries)
      : recipe_(recipe), inquiries_(inquiries), matrix_(recipe) {
    const Node* list = recipe.root.find("when");
    if (list == nullptr) return;
    if (list->kind != Node::Kind::list)
      list->refuse("when must be a list of tables", "write [[when]], with two brackets");
    for (const Node& when : list->items) {
      if (when.find("match") == nullptr)
        when.refuse("each [[when]] needs a match", "write match = { python = \"3.12\" }");
      whens_.push_back(&when);
    }
  }

  std::vector<Cell> cells(const Selection& selection) {
    if (!selection.pythons.empty()) matrix_.set_axis("python", selection.pythons, "--python");
    if (!selection.platforms.empty())
      matrix_.set_axis("platform", selection.platforms, "--platform");
    const bool names_python = matrix_.has_axis("python");
    const bool names_platform = matrix_.has_axis("platform");
    if (!names_python) matrix_.set_axis("python", supported_pythons(), "the default matrix");
    if (!names_platform)
      matrix_.set_axis("platform", {on_windows ? "win_amd64" : "manylinux_2_28"},
                       "the default matrix");
    const std::vector<Cell> all = matrix_.cells();
    if (all.empty()) return all;
    // The defaults depend on settings, so one build is made with any value in their place.
    const Build sample = build_of(all[0], false);
    for (const Node* when : whens_) {  // one that matches nothing must still be sound
      Build scratch = sample;
      Settings(scratch, placeholder_values(sample)).apply(*when, {"match"});
    }
    if (!names_platform && (sample.environment.kind == "modules" || !sample.repair.site.empty())) {
      matrix_.set_axis("platform", {"linux"}, "the default matrix");
    }
    if (!names_python) matrix_.set_axis("python", default_pythons(sample), "the default matrix");
    return matrix_.cells();
  }

  Build build_of(const Cell& cell, bool checked) const {
    Build build = start_build(cell);
    Settings settings(build, placeholder_values(build));
    settings.apply(recipe_.root, top_level);
    for (const AxisValue& value : cell) {
      const std::string key = key_of_axis(value.axis);
      if (!key.empty())
        settings.set(key, {.kind = Node::Kind::text, .text = value.value, .origin = value.origin});
    }
    const auto judge = [&](const std::string& fact, const Node& pattern) {
      return holds(build, fact, pattern);
    };
    for (const Node* when : whens_) {
      if (matrix_.matches(*when->find("match"), cell, {"version", "branch"}, judge))
        settings.apply(*when, {"match"});
    }
    for (const Node& override : recipe_.overrides) settings.apply(override, {"matrix"});
    if (!checked) return build;
    if (build.environment.kind == "conda" && inquiries_.facts(build.source).mentions_fortran)
      build.environment.fortran = true;
    complete_and_check(build, settings);
    return build;
  }

  // Empty where the project admits the Python.
  std::string objection(const Build& build, const std::string& python) const {
    const std::string& required = inquiries_.facts(build.source).requires_python;
    const auto admitted =
        within("requires-python", [&] { return wheel::SpecifierSet::parse(required); });
    // An interpreter of this series is installed at its newest release.
    for (const char* micro : {".0", ".99"}) {
      if (admitted.contains(wheel::Version::parse(python_number(python) + micro))) return "";
    }
    return fmt::format("the project requires Python {}, which {} is not", required, python);
  }

 private:
  Strings default_pythons(const Build& sample) const {
    if (has({"host", "modules"}, sample.environment.kind) && sample.environment.python != "conda") {
      return {inquiries_.own_python(sample)};
    }
    Strings pythons = supported_pythons();
    std::erase_if(pythons,
                  [&](const std::string& python) { return !objection(sample, python).empty(); });
    if (pythons.empty()) {
      throw Error(fmt::format("requires-python = \"{}\" admits no supported Python",
                              inquiries_.facts(sample.source).requires_python),
                  "felloe builds for " + join(supported_pythons(), ", "), ExitCode::usage);
    }
    return pythons;
  }

  bool holds(Build& build, const std::string& fact, const Node& pattern) const {
    Build overridden = build;  // the command line may name another source
    for (const Node& override : recipe_.overrides)
      Settings(overridden, placeholder_values(build)).apply(override, {"matrix"});
    const ProjectFacts& facts = inquiries_.facts(overridden.source);
    if (fact == "branch") {
      const bool negated = pattern.text.starts_with('!');
      return glob_match(pattern.text.substr(negated ? 1 : 0), facts.branch) != negated;
    }
    const std::string version =
        overridden.source.version.empty() ? facts.version : overridden.source.version;
    if (version.empty())
      pattern.refuse("the project's version is not known before it is built",
                     "state it as source.version");
    try {
      const bool matched = version_matches(pattern.text, version);
      build.version_matches[pattern.text] = matched ? "true" : "false";
      return matched;
    } catch (const Error& error) {
      pattern.refuse(error.what(), "write a specifier such as \"<2.4\"");
    }
  }

  const Recipe& recipe_;
  const Inquiries& inquiries_;
  Matrix matrix_;
  std::vector<const Node*> whens_;
};

// It looks at the whole matrix, so that a build's folder does not depend on what is selected.
void assign_folders(std::vector<Build>& builds) {
  const auto file_name = [](const Build& b) {
    return join({b.platform, b.wheel.name, b.wheel.version, b.wheel.local_version, b.wheel.nightly,
                 b.source.git, b.source.folder},
                "\n");
  };
  std::map<std::string, std::set<std::string>> variants;
  for (const Build& build : builds) variants[file_name(build)].insert(build.variant);
  for (Build& build : builds) {
    if (variants[file_name(build)].size() > 1)
      build.folder = build.variant.substr(build.variant.find('-') + 1);
  }
}

}  // namespace

bool Selection::admits(const std::string& id) const {
  return (only.empty() || glob_match_any(split_lists(only), id)) &&
         !glob_match_any(split_lists(skip), id);
}

bool version_matches(const std::string& pattern, const std::string& version) {
  const wheel::Version full = wheel::Version::parse(version);
  const wheel::Version release{.epoch = full.epoch, .release = full.release};
  const bool compares = trim(pattern).find_first_of("<>=!~") == 0;
  const bool names_prerelease = pattern.find_first_of("abrd") != std::string::npos;
  return wheel::SpecifierSet::parse(compares ? pattern : "==" + pattern)
      .contains(names_prerelease ? full : release);
}

std::vector<Build> resolve(const Recipe& recipe, const Selection& selection,
                           const Inquiries& inquiries) {
  Resolver resolver(recipe, inquiries);
  const std::vector<Cell> cells = resolver.cells(selection);
  const auto selected = [&](const std::string& id) { return selection.admits(id); };
  std::vector<Build> builds;
  std::set<std::string> ids;
  for (const Cell& cell : cells) {
    const std::string id = start_build(cell).id;
    if (!ids.insert(id).second)
      Node{.origin = cell.back().origin}.refuse(fmt::format("two builds have the id {}", id));
    builds.push_back(resolver.build_of(cell, selected(id)));
    const std::string objection =
        selected(id) ? resolver.objection(builds.back(), builds.back().python) : "";
    if (!objection.empty()) Node{.origin = cell[0].origin}.refuse(objection);
  }
  assign_folders(builds);
  std::erase_if(builds, [&](const Build& build) { return !selected(build.id); });
  if (builds.empty()) {
    Strings some(ids.begin(), ids.end());
    some.resize(std::min<std::size_t>(some.size(), 8));
    throw Error(ids.empty() ? "matrix.exclude leaves no build" : "--only and --skip leave no build",
                ids.empty() ? "" : "the ids include " + join(some, ", "), ExitCode::usage);
  }
  return builds;
}

}  // namespace felloe::recipe
