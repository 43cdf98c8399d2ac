#include "jobs/source_findings.hpp"

#include <algorithm>
#include <set>

#include "base/abridge.hpp"
#include "base/hash.hpp"
#include "recipe/project_facts.hpp"
#include "scan/rules.hpp"
#include "source/git.hpp"
#include "wheel/module_names.hpp"
#include "wheel/version.hpp"

namespace felloe::jobs {
namespace {

using scan::FindingCollector;
using source::tree_name;

std::string folder_of(const std::string& name) {
  return fs::path(name).parent_path().generic_string();
}

std::string file_of(const std::string& name) {
  return fs::path(name).filename().string();
}

// The names of the modules in each folder below site-packages, and in the folders above those.
std::map<std::string, std::set<std::string>> modules_by_folder(const wheel::Wheel& wheel) {
  std::map<std::string, std::set<std::string>> folders;
  for (const wheel::Member& member : wheel.members()) {
    const wheel::Location location = wheel.location(member.name);
    const bool is_module = glob_match_any({"*.py", "*.pyc"}, location.path) ||
                           wheel::has_extension_module_name(location.path);
    if (!location.in_site_packages() || !is_module) continue;
    folders[folder_of(location.path)].insert(split(file_of(location.path), ".").at(0));
    for (std::string above = location.path; !above.empty(); above = folder_of(above))
      folders.try_emplace(folder_of(above));
  }
  folders.erase("");
  return folders;
}

// The names, less their endings, of the files that lie directly in `folder`, but for __init__.
std::set<std::string> stems_in(const store::Tree& tree, const std::string& folder) {
  std::set<std::string> stems;
  for (auto item = tree.lower_bound(folder + "/");
       item != tree.end() && item->first.starts_with(folder + "/"); ++item) {
    if (folder_of(item->first) == folder) stems.insert(split(file_of(item->first), ".").at(0));
  }
  stems.erase("__init__");
  return stems;
}

// Whether the source's folder `candidate` is where the wheel's `package` came from. A folder of
// tests or examples may have the same name.
bool is_origin(const store::Tree& tree, const std::string& project, const std::string& candidate,
               const std::string& package, const std::set<std::string>& modules) {
  const std::set<std::string> stems = stems_in(tree, candidate);
  // The __init__.py of a namespace stands alone in its folder, and is left out on purpose.
  if (modules.empty() && stems.empty()) return false;
  for (const char* top : {"", "src", "lib", "python"}) {
    if (candidate == tree_name(tree_name(project, top), package)) return true;
  }
  return std::ranges::any_of(modules, [&](const auto& module) { return stems.contains(module); });
}

void find_lost_packages(const wheel::Wheel& wheel, const store::Tree& tree,
                        const std::string& project, scan::Findings& findings) {
  Strings source_packages;
  for (const auto& [name, entry] : tree) {
    if (name.ends_with("/__init__.py")) source_packages.push_back(folder_of(name));
  }
  for (const auto& [package, modules] : modules_by_folder(wheel)) {
    if (modules.contains("__init__")) continue;
    for (const std::string& candidate : source_packages) {
      if (!("/" + candidate).ends_with("/" + package)) continue;
      if (!is_origin(tree, project, candidate, package, modules)) continue;
      FindingCollector(findings, package + "/__init__.py")
          .add("FE9001",
               fmt::format("the source has it, in {}, but the wheel does not", candidate));
      break;
    }
  }
}

void find_copied_modules(const wheel::Wheel& wheel, const store::Tree& tree,
                         scan::Findings& findings) {
  std::map<std::string, std::string> by_digest;
  for (const auto& [name, entry] : tree) {
    if (entry.is_blob() && wheel::has_extension_module_name(name)) by_digest[entry.content] = name;
  }
  if (by_digest.empty()) return;
  for (const wheel::Member& member : wheel.members()) {
    if (!wheel::has_extension_module_name(member.name)) continue;
    const auto copied = by_digest.find(wheel.digest(member.name).hex());
    if (copied == by_digest.end()) continue;
    FindingCollector(findings, member.name)
        .add("FE9002", fmt::format("it is a copy of {}, which lay in the source", copied->second));
  }
}

// Tools that take the version from git mark it so where the tree is not a clean, tagged commit.
// A version that the project states in just this form is its own choice.
bool may_come_from_git(const wheel::Version& version, const fs::path& project) {
  const bool is_marked =
      version.dev || !version.local.empty() || version == wheel::Version::parse("0");
  return is_marked &&
         wheel::Version::try_parse(recipe::read_project_facts(project).version) != version;
}

std::string content_of(const store::Tree& tree, const std::string& name) {
  return tree.contains(name) ? tree.at(name).content : "";
}

// The user's own uncommitted edits are no finding: the version then rightly says so.
void find_dirtying_edits(const std::string& version, const store::Tree& prepared,
                         const Resources& resources, scan::Findings& findings) {
  const fs::path top = resources.workspace.source();
  const store::Tree original = store::load_tree(resources.placement.source->tree);
  Strings by_recipe, by_build;
  for (const std::string& name : source::list_files(top, {"--modified"})) {
    if (!original.contains(name) || !original.at(name).is_blob()) continue;
    const std::string now = fs::is_regular_file(top / name) ? sha256_of_file(top / name).hex() : "";
    if (now != content_of(prepared, name)) {
      by_build.push_back(name);
    } else if (now != content_of(original, name)) {
      by_recipe.push_back(name);
    }
  }
  const auto add = [&](std::string_view cause, const Strings& names) {
    if (names.empty()) return;
    FindingCollector(findings, "")
        .add("FE9006",
             fmt::format("the version is {}, and git saw a dirty tree, since {} changed {}",
                         version, cause, join(first_few(names), ", ")),
             std::string(cause));
  };
  add("a hook such as build.before, or the build itself,", by_build);
  add("source.patches or source.downloads", by_recipe);
}

void check_version(const std::string& version, const store::Tree& prepared,
                   const Resources& resources, scan::Findings& findings) {
  const fs::path top = resources.workspace.source();
  if (!fs::exists(top / ".git") || !find_program("git")) return;
  const auto parsed = wheel::Version::try_parse(version);
  if (!parsed || !may_come_from_git(*parsed, resources.workspace.project())) return;

  if (source::ask_git(top, {"rev-parse", "--is-shallow-repository"}) == "true" &&
      !source::ask_git(top, {"describe", "--tags"})) {
    FindingCollector(findings, "")
        .add("FE9007",
             fmt::format("the version is {}, and the shallow clone reaches no tag", version));
  }
  find_dirtying_edits(version, prepared, resources, findings);
}

}  // namespace

scan::Findings findings_of(const source::Gaps& gaps) {
  scan::Findings findings;
  for (const std::string& name : gaps.missing_submodules)
    FindingCollector(findings, "source/" + name).add("FE9003", "the submodule is not checked out");
  for (const std::string& name : gaps.moved_submodules) {
    FindingCollector(findings, "source/" + name)
        .add("FE9004", "the submodule is not at the commit that the project records");
  }
  for (const std::string& name : gaps.lfs_pointers) {
    FindingCollector(findings, "source/" + name)
        .add("FE9005", "the build saw a Git LFS pointer in place of the file");
  }
  return findings;
}

scan::Findings compare_with_source(const wheel::Wheel& wheel, const store::Tree& tree,
                                   const std::string& project) {
  scan::Findings findings;
  find_lost_packages(wheel, tree, project, findings);
  find_copied_modules(wheel, tree, findings);
  return findings;
}

scan::Findings check_source(const wheel::Wheel& wheel, const SourceInput& source,
                            const Resources& resources) {
  const store::Tree prepared = store::load_tree(resources.placement.prepared_tree);
  scan::Findings findings = compare_with_source(wheel, prepared, source.project);
  check_version(wheel.name().version, prepared, resources, findings);

  source::Gaps gaps = resources.placement.source->gaps;
  // A hook or a download may have filled the folder.
  std::erase_if(gaps.missing_submodules, [&](const std::string& name) {
    std::error_code gone;
    return !fs::is_empty(resources.workspace.source() / name, gone);
  });
  for (scan::Finding& finding : findings_of(gaps)) findings.push_back(std::move(finding));
  return findings;
}

}  // namespace felloe::jobs
