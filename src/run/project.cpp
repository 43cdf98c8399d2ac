#include "run/project.hpp"

#include <algorithm>

#include "base/console.hpp"
#include "base/encoding.hpp"
#include "base/hash.hpp"
#include "base/interrupt.hpp"
#include "base/log.hpp"
#include "base/named_secrets.hpp"
#include "environment/environment.hpp"
#include "jobs/setup.hpp"
#include "recipe/values.hpp"
#include "run/older_locks.hpp"
#include "run/recipe_secrets.hpp"
#include "source/fetch.hpp"
#include "source/git.hpp"
#include "source/trigger.hpp"
#include "store/cache.hpp"
#include "store/sharing.hpp"

namespace felloe::run {
namespace {

// For a source with no commit to take a date from. ZIP files hold none before 1980.
constexpr std::string_view fixed_date = "1577836800";

// "git+URL@REF", as pip spells it.
recipe::Source parse_git_source(std::string text) {
  if (text.starts_with("git+")) text.erase(0, 4);
  const std::size_t path = text.find('/', text.find("://") + 3);
  const std::size_t at = path == std::string::npos ? path : text.find('@', path);
  return {.git = text.substr(0, at), .ref = at == std::string::npos ? "" : text.substr(at + 1)};
}

Interpreter own_python(const recipe::Build& sample, const fs::path& recipe_folder) {
  const TempDir work;
  tools::Provisioner provisioner({});
  environment::Request request{.settings = jobs::shared_setup(sample).settings,
                               .provisioner = provisioner,
                               .purpose = environment::Purpose::test,
                               .work = work.path(),
                               .recipe_folder = recipe_folder};
  request.settings.environment.setup.clear();  // planning runs none of the project's code
  return environment::own_python(*environment::open_environment(std::move(request)));
}

// A plan may be for a machine whose modules or Python this one lacks.
Interpreter python_for_plan(const recipe::Build& sample, const fs::path& recipe_folder) {
  try {
    return own_python(sample, recipe_folder);
  } catch (const Error& error) {
    check_interrupt();
    Interpreter guess = recipe::supported_pythons().back();
    warn(
        fmt::format("the plan shows Python {}, since the builds' own cannot be asked here: {}\n"
                    "hint: name it in matrix.python",
                    guess.name(), error.what()));
    return guess;
  }
}

// cibuildwheel is run at the top of a repository, and given the package's folder.
std::string way_to_current_folder(const fs::path& project) {
  const fs::path here = fs::current_path();
  const auto top =
      here != project && is_inside(project, here) ? source::find_work_tree(project) : std::nullopt;
  return top && is_inside(here, *top) ? here.lexically_relative(project).generic_string() : "";
}

// Warns of cibuildwheel's settings that do not carry over to these builds. With `building`, one
// that makes a build impossible is an error.
void report_notes(const recipe::cibuildwheel::Translation& translation,
                  const std::vector<recipe::Build>& builds, bool building) {
  const recipe::cibuildwheel::Note* blocker = nullptr;
  for (const auto& note : translation.notes) {
    const auto concerned = [&](const recipe::Build& build) {
      return has(note.builds, build.id.text());
    };
    if (!note.builds.empty() && std::ranges::none_of(builds, concerned)) continue;
    if (note.blocks && building && blocker == nullptr) {
      blocker = &note;
      continue;
    }
    warn(mask_secrets(note.message));
    if (!note.hint.empty()) say("hint: " + note.hint + "\n");
  }
  if (blocker != nullptr)
    throw Error(mask_secrets(blocker->message), blocker->hint, ExitCode::usage);
}

}  // namespace

const std::string& SourceState::saved_tree() {
  if (tree.empty()) tree = snapshot->save();
  return tree;
}

Project::Project(const ProjectOptions& options)
    : options_(options), name_(mask_secrets(options.source)) {
  const std::string& source = options.source;
  add_logins(source);
  bool sdist = false;
  if (source.starts_with("git+") || contains(source, "://")) {
    const recipe::Source remote = parse_git_source(source);
    folder_ = clone(remote);
  } else if (fs::is_regular_file(source) && !source.ends_with(".toml") &&
             !source.ends_with(".whl")) {
    sdist = true;
    name_ = fs::path(source).filename();
    folder_ = source::sdist_project(
        source, fetch(sha256_of_file(source).hex(),
                      [&](const fs::path& folder) { source::unpack_sdist(source, folder); }));
  } else if (fs::is_directory(source)) {
    name_ = folder_ = fs::canonical(source);
  } else {
    throw Error(fmt::format("{} is neither a folder nor an sdist", source),
                source.ends_with(".toml") ? "a recipe goes after --config" : "", ExitCode::usage);
  }
  recipe_ = recipe::load_recipe(folder_, options.config, options.settings,
                                {.top = name_ == folder_ ? way_to_current_folder(folder_) : "",
                                 .pythons = options.selection.pythons,
                                 .platforms = options.selection.platforms});
  lock_file_ = recipe_.lock_file();
  // An unpacked sdist or a clone lies in the cache, so its lock file goes where the user is.
  if (name_ != folder_ && !options.config && !fs::exists(lock_file_)) {
    lock_file_ = sdist ? fs::absolute(source + ".lock") : fs::absolute("felloe.lock");
  }
  builds_ = builds_for(options.selection.occasion);
  for (recipe::Build& build : builds_) {
    // Some backends can make an sdist only in a git checkout, and the user has this one already.
    if (sdist && build.source.git.empty()) build.sdist = false;
    const fs::path folder = folder_of(build.source);
    add_secrets_of(build, folder, recipe_.folder);
    if (!options.for_wheels && build.compile.command.empty() &&
        !fs::exists(folder / "pyproject.toml") && !fs::exists(folder / "setup.py")) {
      throw Error(fmt::format("{} has neither a pyproject.toml nor a setup.py",
                              name_ == folder_ && build.source.git.empty() ? folder.string()
                                                                           : "the source"),
                  "name the project's folder, or set build.command", ExitCode::usage);
    }
  }
  // A loose wheel's project is opened twice, and the notes are shown only the second time.
  if (recipe_.translation && !(options.for_wheels && options.read_only))
    report_notes(*recipe_.translation, builds_, !options.read_only && !options.for_wheels);
}

std::vector<recipe::Build> Project::builds_for(recipe::Occasion occasion) {
  recipe::Selection selection = options_.selection;
  selection.occasion = occasion;
  const bool is_locked = !options_.locking && fs::exists(lock_file_);
  std::optional<bool> allows_rust;
  std::vector<recipe::Build> builds = recipe::resolve(
      recipe_, selection,
      {[this](const recipe::Source& wanted) -> const recipe::ProjectFacts& {
         return facts(wanted);
       },
       [this](const recipe::Build& build) {
         return options_.selection.other_machines ? python_for_plan(build, recipe_.folder)
                                                  : own_python(build, recipe_.folder);
       },
       [&] {
         if (!allows_rust) allows_rust = !is_locked || lock_allows_rust(lock_file_);
         return *allows_rust;
       }});
  const bool names_pythons =
      !options_.selection.pythons.empty() ||
      (!recipe_.translation && recipe_.root.find("matrix.python") != nullptr);
  if (is_locked && !names_pythons) drop_unlocked_pythons(lock_file_, builds);
  if (is_locked && recipe_.translation && options_.selection.platforms.empty())
    drop_unlocked_platforms(lock_file_, builds);
  return builds;
}

fs::path Project::fetch(const std::string& key, const std::function<void(const fs::path&)>& make) {
  if (!options_.read_only) {
    // git refuses to work in another user's clone.
    return leases_.ensure(store::personal_entry("sources", store::short_key(key)),
                          [&](const fs::path& entry) { make(entry / "source"); }) /
           "source";
  }
  if (!scratch_) scratch_.emplace();
  fs::path folder = scratch_->path() / store::short_key(key);
  if (!fs::exists(folder)) make(folder);
  return folder;
}

fs::path Project::clone(const recipe::Source& source) {
  const std::string submodules = join(source.submodules, "\n");
  const std::string name = join({source.git, source.ref, submodules}, "\n");
  if (clones_.contains(name)) return clones_[name];
  const bool local = !contains(source.git, ":") || fs::path(source.git).has_root_name();
  const std::string url =
      local
          ? (recipe_.folder / replace_all(source.git, "{recipe}", ".")).lexically_normal().string()
          : source.git;
  // A ref can move, so the server is asked each time, and its last answer serves offline.
  const fs::path known = cache_entry("sources", "ref-" + store::short_key(url + "\n" + source.ref));
  std::string commit = source.ref;
  if (commit.size() != 40 || !is_lower_hex(commit)) {
    if (options_.offline && !local && !fs::exists(known))
      throw Error(mask_secrets(url + " has not been fetched"), "build once without --offline");
    commit = options_.offline && !local ? read_file(known) : source::resolve_ref(url, source.ref);
    if (!options_.read_only) write_file(known, commit);
  }
  return clones_[name] =
             fetch(join({url, source.ref, commit, submodules}, "\n"), [&](const fs::path& folder) {
               source::clone(url, commit, source.submodules, folder);
             });
}

fs::path Project::folder_of(const recipe::Source& source) {
  const fs::path top = source.git.empty() ? folder_ : clone(source);
  if (source.folder.empty()) return top;
  if (!fs::is_directory(top / source.folder))
    throw Error(fmt::format("source.folder: there is no folder {}", source.folder), "",
                ExitCode::usage);
  return fs::canonical(top / source.folder);
}

const recipe::ProjectFacts& Project::facts(const recipe::Source& source) {
  const fs::path folder = folder_of(source);
  if (!facts_.contains(folder)) {
    facts_[folder] = recipe::read_project_facts(folder);
    // A clone has no branch of its own.
    if (!source.git.empty()) facts_[folder].branch = source.ref;
    if (source.git.empty()) facts_[folder].tags = source::tags_of_this_run(facts_[folder].tags);
  }
  return facts_[folder];
}

SourceState& Project::state(const recipe::Source& source) {
  const fs::path folder = folder_of(source);
  SourceState& state = states_[join({folder, join(source.include, "\n"), join(source.exclude, "\n"),
                                     join(source.submodules, "\n")},
                                    "\n\n")];
  if (state.snapshot) return state;
  source::SnapshotOptions options{source.include, source.exclude, source.submodules};
  const auto nothing = [](std::string_view) { return std::string(); };
  options.settings_files = {{folder / "pyproject.toml", recipe::pyproject_without_recipe},
                            {lock_file_, nothing}};
  options.settings_files.emplace(recipe_.file, recipe_.file.filename() == "pyproject.toml"
                                                   ? recipe::pyproject_without_recipe
                                                   : +nothing);
  options.root = source.git.empty() ? folder_ : clone(source);
  options.read_only = options_.read_only;
  state.snapshot = std::make_unique<source::Snapshot>(folder, options);
  state.files_key = state.snapshot->files_key();
  state.git_key = state.snapshot->git_key();
  state.date = fixed_date;
  if (!state.snapshot->commit().empty()) {
    const fs::path& top = state.snapshot->root();
    state.date = source::ask_git(top, {"log", "-1", "--no-show-signature", "--format=%ct",
                                       state.snapshot->commit(), "--"})
                     .value_or(state.date);
    state.url = mask_secrets(
        source.git.empty() ? source::ask_git(top, {"config", "remote.origin.url"}).value_or("")
                           : source.git);
    state.branch = facts(source).branch;
    state.tags = facts(source).tags;
    state.dirty = state.snapshot->differs_from_commit();
  }
  state.date = variable("SOURCE_DATE_EPOCH").value_or(state.date);
  if (!parse_number(state.date))
    throw Error(fmt::format("SOURCE_DATE_EPOCH is \"{}\", not a number of seconds", state.date), "",
                ExitCode::usage);
  return state;
}

}  // namespace felloe::run
