#include "recipe/resolve.hpp"

#include <algorithm>
#include <set>

#include "recipe/feasible.hpp"
#include "recipe/matrix.hpp"
#include "recipe/rust.hpp"
#include "recipe/torch.hpp"
#include "recipe/values.hpp"
#include "wheel/version.hpp"

namespace felloe::recipe {
namespace {

const Strings tables_without_keys{"matrix", "when", "format"};
const Strings facts_to_match{"version", "branch", "tag", "scheduled"};
const std::string default_matrix = "the default matrix";

std::vector<const Node*> when_tables(const Recipe& recipe) {
  const Node* list = recipe.root.find("when");
  if (list == nullptr) return {};
  if (list->kind != Node::Kind::list)
    list->refuse("when must be a list of tables", "write [[when]], with two brackets");
  std::vector<const Node*> tables;
  for (const Node& when : list->items) {
    if (when.find("match") == nullptr)
      when.refuse("each [[when]] needs a match", "write match = { python = \"3.12\" }");
    tables.push_back(&when);
  }
  return tables;
}

bool project_allows(const ProjectFacts& facts, const Interpreter& python) {
  const auto allowed =
      within("requires-python", [&] { return wheel::SpecifierSet::parse(facts.requires_python); });
  // A series is installed at its newest release, so ">=3.12.4" allows 3.12.
  const std::string series = python.version.text();
  return allowed.contains(wheel::Version::parse(series + ".0")) ||
         allowed.contains(wheel::Version::parse(series + ".99"));
}

// The recipe's own word wins. What the project's files say counts only where felloe has a Fortran
// compiler to add, because the project may well do without one elsewhere.
void decide_fortran(Build& build, const ProjectFacts& facts) {
  const bool is_available = rules_of_kind(build.environment.kind).installs_tools &&
                            rules_of_target(build.target()).conda_has_fortran;
  const bool wanted = build.environment.fortran.value_or(is_available && facts.enables_fortran);
  // An explicit `false` is the default, and so must not give a job another key.
  build.environment.fortran.reset();
  if (wanted) build.environment.fortran = true;
}

// A default matrix has the newest Pythons only for some platforms, unless it has no others.
std::vector<Cell> without_untried_pythons(std::vector<Cell> cells) {
  const auto is_common = [](const Cell& cell) { return is_default_everywhere(id_of(cell).python); };
  if (std::ranges::none_of(cells, is_common)) return cells;
  std::erase_if(cells, [](const Cell& cell) {
    const BuildId id = id_of(cell);
    return !is_default_for(id.python, id.variant.target);
  });
  return cells;
}

class Resolver {
 public:
  Resolver(const Recipe& recipe, const ProjectQueries& queries, const HostRules& host,
           Occasion occasion)
      : recipe_(recipe),
        occasion_(occasion),
        queries_(queries),
        host_(host),
        matrix_(recipe),
        whens_(when_tables(recipe)) {}

  std::vector<Cell> cells(const Selection& selection) {
    if (!selection.pythons.empty()) matrix_.set_axis("python", selection.pythons, "--python");
    if (!selection.platforms.empty())
      matrix_.set_axis("platform", selection.platforms, "--platform");
    const bool names_python = matrix_.has_axis("python");
    const bool names_platform = matrix_.has_axis("platform");
    if (!names_python) set_default_pythons(supported_pythons());
    if (!names_platform) matrix_.set_axis("platform", {host_.default_platform}, default_matrix);
    const std::vector<Cell> all = matrix_.cells();
    if (all.empty()) return {};

    // The default Pythons and platform depend on settings, which the first build stands for.
    const Build sample = unchecked_build(all[0]);
    check_when_tables(sample);
    const bool for_site =
        rules_of_kind(sample.environment.kind).builds_for_site || !sample.repair.site.empty();
    if (!names_platform && for_site) matrix_.set_axis("platform", {"linux"}, default_matrix);
    if (names_python) return matrix_.cells();
    set_default_pythons(default_pythons(sample));
    return without_untried_pythons(matrix_.cells());
  }

  // For a build that is not selected, and so need not be possible here.
  Build unchecked_build(const Cell& cell) const {
    Build build = start_build(cell, host_);
    Settings settings(build);
    apply_settings(cell, build, settings);
    return build;
  }

  Build checked_build(const Cell& cell, const HostRules& host) const {
    Build build = start_build(cell, host);
    Settings settings(build);
    apply_settings(cell, build, settings);
    const ProjectFacts& facts = queries_.facts(build.source);
    decide_fortran(build, facts);
    decide_rust(build, settings, queries_);
    apply_torch(build, settings);
    complete_and_check(build, settings, host);
    if (!project_allows(facts, build.id.python)) {
      Node{.origin = cell[0].origin}.refuse(
          fmt::format("the project requires Python {}, which {} is not", facts.requires_python,
                      build.id.python.name()));
    }
    return build;
  }

  // Nothing where that machine is like this one, or refuses the build too.
  std::optional<Build> build_on_native_machine(const Cell& cell) const {
    const Machine machine = native_machine(id_of(cell).variant.target);
    if (machine.os == host_.os && machine.arch == host_.arch) return std::nullopt;
    try {
      Build build = checked_build(cell, rules_of_host(machine.os, machine.arch));
      build.other_machine = machine;
      return build;
    } catch (const Error&) {
      return std::nullopt;
    }
  }

 private:
  static Build start_build(const Cell& cell, const HostRules& host) {
    Build build{.id = id_of(cell)};
    build.environment.kind = host.default_kind;
    return build;
  }

  void apply_settings(const Cell& cell, Build& build, Settings& settings) const {
    settings.apply(recipe_.root, tables_without_keys);
    for (const AxisValue& value : cell) {
      const std::string key = key_of_axis(value.axis);
      if (!key.empty())
        settings.set(key, {.kind = Node::Kind::text, .text = value.value, .origin = value.origin});
    }
    if (!build.ci.schedule.empty() && build.wheel.nightly.empty() && is_scheduled(build))
      settings.set("wheel.nightly",
                   {.kind = Node::Kind::text, .text = "true", .origin = "ci.schedule"});
    const auto matches_fact = [&](const std::string& fact, const Node& pattern) {
      if (fact == "branch") return matches_branch(build, pattern);
      if (fact == "tag") return matches_tag(build, pattern);
      if (fact == "scheduled") return matches_schedule(build, pattern);
      return matches_version(build, pattern);
    };
    for (const Node* when : whens_) {
      if (matrix_.matches(*when->find("match"), cell, facts_to_match, matches_fact))
        settings.apply(*when, {"match"});
    }
    apply_overrides(settings);
  }

  void apply_overrides(Settings& settings) const {
    for (const Node& override : recipe_.overrides) settings.apply(override, {"matrix"});
  }

  // A mistake is reported even in a [[when]] that matches no build.
  void check_when_tables(const Build& sample) const {
    for (const Node* when : whens_) {
      Build copy = sample;
      Settings(copy).apply(*when, {"match"});
    }
  }

  void set_default_pythons(const std::vector<Interpreter>& pythons) {
    matrix_.set_axis("python", names_of_pythons(pythons), default_matrix);
  }

  std::vector<Interpreter> default_pythons(const Build& sample) const {
    if (rules_of_kind(sample.environment.kind).uses_machine_tools &&
        !sample.environment.wants_conda_python())
      return {queries_.own_python(sample)};
    const ProjectFacts& facts = queries_.facts(sample.source);
    std::vector<Interpreter> pythons = supported_pythons();
    std::erase_if(pythons, [&](const Interpreter& each) { return !project_allows(facts, each); });
    if (pythons.empty()) {
      throw Error(
          fmt::format("requires-python = \"{}\" allows no supported Python", facts.requires_python),
          fmt::format("felloe builds for {} by default; name a later one with --python",
                      join(names_of_pythons(supported_pythons()), ", ")),
          ExitCode::usage);
    }
    return pythons;
  }

  // --set applies after every [[when]], but a source that it names is the one to ask.
  Source final_source(Build build) const {
    Settings settings(build);
    apply_overrides(settings);
    return build.source;
  }

  bool matches_branch(const Build& build, const Node& pattern) const {
    const bool negated = pattern.text.starts_with('!');
    if (occasion_ == Occasion::any_branch) return !negated;
    std::string branch = occasion_ == Occasion::any_tag ? "" : "main";
    if (occasion_ == Occasion::this_run) branch = queries_.facts(final_source(build)).branch;
    return glob_match(pattern.text.substr(negated ? 1 : 0), branch) != negated;
  }

  bool matches_tag(const Build& build, const Node& pattern) const {
    const bool negated = pattern.text.starts_with('!');
    if (occasion_ != Occasion::this_run) return (occasion_ == Occasion::any_tag) != negated;
    const auto fits = [&](const std::string& tag) {
      return glob_match(pattern.text.substr(negated ? 1 : 0), tag);
    };
    return std::ranges::any_of(queries_.facts(final_source(build)).tags, fits) != negated;
  }

  bool is_scheduled(const Build& build) const {
    if (occasion_ != Occasion::this_run) return occasion_ == Occasion::schedule;
    return queries_.facts(final_source(build)).is_scheduled;
  }

  bool matches_schedule(const Build& build, const Node& pattern) const {
    if (pattern.text != "true" && pattern.text != "false")
      pattern.refuse(fmt::format("scheduled must be true or false, not \"{}\"", pattern.text));
    return is_scheduled(build) == (pattern.text == "true");
  }

  // The answer is kept in the build, to be held against the version of the finished wheel.
  bool matches_version(Build& build, const Node& pattern) const {
    const Source source = final_source(build);
    const std::string& version =
        source.version.empty() ? queries_.facts(source).version : source.version;
    if (version.empty())
      pattern.refuse("the project's version is not known before it is built",
                     "state it as source.version");
    try {
      const bool matched = version_matches(pattern.text, version);
      build.version_matches[pattern.text] = matched;
      return matched;
    } catch (const Error& error) {
      pattern.refuse(error.what(), "write a specifier such as \"<2.4\"");
    }
  }

  const Recipe& recipe_;
  Occasion occasion_;
  const ProjectQueries& queries_;
  const HostRules& host_;
  Matrix matrix_;
  std::vector<const Node*> whens_;
};

// Where this machine refuses a build, the target's own kind of machine may accept it.
Build build_on_some_machine(const Resolver& resolver, const Cell& cell, bool may_run_elsewhere,
                            const HostRules& host) {
  try {
    return resolver.checked_build(cell, host);
  } catch (const Error& refusal) {
    const std::optional<Build> elsewhere = resolver.build_on_native_machine(cell);
    if (!elsewhere) throw;
    if (may_run_elsewhere) return *elsewhere;
    Strings ways{fmt::format("build it on {}, and leave it out here with --skip {}",
                             needed_machine(*elsewhere),
                             shell_quote("*-" + elsewhere->id.variant.name()))};
    if (!refusal.hint().empty()) ways.push_back(refusal.hint());
    throw Error(refusal.what(), join(ways, "; or "), refusal.code());
  }
}

// Variants whose wheels would have the same file name get a folder each. This looks at the whole
// matrix, so that a build's folder does not depend on what is selected.
void assign_folders(std::vector<Build>& builds) {
  const auto name_parts = [](const Build& b) {
    return Strings{b.target().tag(), b.wheel.name, b.wheel.version, b.wheel.local_version,
                   b.wheel.nightly,  b.source.git, b.source.folder};
  };
  std::map<Strings, std::set<std::string>> variants;
  for (const Build& build : builds) variants[name_parts(build)].insert(build.id.variant.name());
  for (Build& build : builds) {
    if (variants[name_parts(build)].size() > 1) build.folder = join(build.id.variant.labels, "-");
  }
}

[[noreturn]] void refuse_empty_result(const std::set<std::string>& ids) {
  if (ids.empty()) throw Error("matrix.exclude leaves no build", "", ExitCode::usage);
  Strings some(ids.begin(), ids.end());
  some.resize(std::min<std::size_t>(some.size(), 8));
  throw Error("--only and --skip leave no build", "the ids include " + join(some, ", "),
              ExitCode::usage);
}

}  // namespace

bool Selection::allows(const BuildId& id) const {
  return (variant.empty() || variant == id.variant.name()) && allows(id.text());
}

bool Selection::allows(const std::string& id) const {
  return (only.empty() || glob_match_any(split_lists(only), id)) &&
         !glob_match_any(split_lists(skip), id);
}

bool Selection::narrows() const {
  return !(pythons.empty() && platforms.empty() && only.empty() && skip.empty() && variant.empty());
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
                           const ProjectQueries& queries, const HostRules& host) {
  Resolver resolver(recipe, queries, host, selection.occasion);
  std::vector<Build> builds;
  std::set<std::string> ids;
  for (const Cell& cell : resolver.cells(selection)) {
    const BuildId id = id_of(cell);
    if (!ids.insert(id.text()).second) {
      Node{.origin = cell.back().origin}.refuse(
          fmt::format("two builds have the id {}", id.text()));
    }
    builds.push_back(selection.allows(id)
                         ? build_on_some_machine(resolver, cell, selection.other_machines, host)
                         : resolver.unchecked_build(cell));
  }
  assign_folders(builds);
  std::erase_if(builds, [&](const Build& build) { return !selection.allows(build.id); });
  if (builds.empty()) refuse_empty_result(ids);
  return builds;
}

}  // namespace felloe::recipe
