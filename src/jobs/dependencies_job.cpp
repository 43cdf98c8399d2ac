#include "jobs/dependencies_job.hpp"

#include "base/file_status.hpp"
#include "base/log.hpp"
#include "jobs/compile_notes.hpp"
#include "jobs/compiler_findings.hpp"
#include "jobs/missing_watch.hpp"
#include "jobs/observation.hpp"
#include "store/cache.hpp"
#include "store/sharing.hpp"
#include "store/signature.hpp"
#include "store/tree.hpp"

namespace felloe::jobs {

namespace {

// A job that reads a prefix shares this lock. One that replaces its content holds it alone.
fs::path use_lock(const fs::path& entry) {
  return entry_lock_path(entry) += ".use";
}

// Which stored tree a prefix holds, and the signature that its files had when they matched that.
struct Mark {
  std::string tree;
  std::string signature;
};

Mark read_mark(const fs::path& entry) {
  const Strings words =
      fs::exists(entry / "content") ? split_words(read_file(entry / "content")) : Strings{};
  return words.size() == 2 ? Mark{words[0], words[1]} : Mark{};
}

void write_mark(const fs::path& entry, const std::string& tree) {
  store::share_entry(entry);
  write_file(entry / "content", tree + " " + store::signature_of(entry / "prefix"));
}

// Files that are right stay in place, since another job may be reading them.
void restore(const fs::path& entry, const std::string& tree) {
  const FileLock restoring = FileLock::acquire(entry_lock_path(entry) += ".restore");
  const Mark mark = read_mark(entry);
  if (mark.tree == tree && mark.signature == store::signature_of(entry / "prefix")) return;
  store::Tree present;
  store::add_to_tree(present, entry / "prefix", "");
  store::check_out(store::load_tree(tree), entry / "prefix", present);
  write_mark(entry, tree);
}

// The prefix's path is in ccache's key for each file that includes one of its headers. So it stays
// the same with a new felloe, and after a change of the source that may not concern it.
std::string entry_name(DependenciesJob::Spec spec, const Placement& placement) {
  if (!spec.dependencies.inputs.empty()) return store::short_key(compact_json(spec));
  spec.setup.source = {};
  return store::short_key(compact_json(Json::array({spec, placement.source->project_name})));
}

struct FreeEntry {
  fs::path path;
  FileLock alone;
};

// Where another run is using the usual entry, as during a `--rebuild`, the next one is taken.
FreeEntry find_free_entry(const std::string& name, store::Leases& leases) {
  for (unsigned number = 0;; ++number) {
    const fs::path entry =
        cache_entry("dependencies", number == 0 ? name : fmt::format("{}-{}", name, number));
    leases.hold(entry);
    if (auto alone = FileLock::try_acquire(use_lock(entry))) return {entry, std::move(*alone)};
  }
}

DependenciesJob::Output build_prefix(const DependenciesJob::Spec& spec, const fs::path& entry,
                                     const Resources& resources) {
  const fs::path prefix = entry / "prefix";
  store::clear_entry(entry);
  store::make_shared_folder(entry);
  fs::create_directories(prefix);
  check_out_source(spec.setup.source, resources);
  const auto environment =
      environment::open_environment(environment_request(spec.setup, resources, prefix));
  environment->add(spec.dependencies.env);
  environment->wrap_compilers();
  MissingWatch(*environment, resources, "dependencies", spec.dependencies.env).explaining([&] {
    environment->run(spec.dependencies.command, "dependencies.command",
                     resources.workspace.project());
  });

  store::Tree tree;
  store::add_to_tree(tree, prefix, "");
  if (tree.empty())
    resources.journal.warnings.emplace_back("dependencies.command installed nothing into {prefix}");
  const std::string digest = store::save_tree(tree);
  write_mark(entry, digest);
  note_compiles("dependencies " + spec.setup.settings.target.tag(), resources);
  const auto linked = Observer(spec.setup, resources).watch_compilers(*environment);
  return {entry.filename().string(), digest, outside_folders(linked, resources.workspace),
          judge_compiled_prefix(*environment), spec.setup.settings.environment.installed};
}

}  // namespace

DependenciesJob::Spec DependenciesJob::spec_of(const recipe::Build& build) {
  Spec spec{shared_setup(build), build.dependencies};
  spec.setup.source.changes = build.source.changes;
  return spec;
}

DependenciesJob::Output DependenciesJob::run(const Spec& spec, const Needs& /*needs*/,
                                             const Resources& resources) {
  const std::string name = entry_name(spec, resources.placement);
  const fs::path usual_entry = cache_entry("dependencies", name);
  const std::string& key = resources.attempt.key;
  Journal& journal = resources.journal;

  // Runs that need the same dependencies at the same time build them once. The first one leaves
  // its result for those that have been waiting.
  const fs::path handover = usual_entry / "answer.json";
  const std::int64_t began = time_now();
  resources.provisioner.leases().hold(usual_entry);
  const FileLock making =
      FileLock::acquire(entry_lock_path(usual_entry) += "." + store::short_key(key));
  const auto other = engine::read_outcome(handover);
  if (other && other->key == key &&
      file_status(handover).value_or(FileStatus{}).modified >= began) {
    log_line("another run has just built them");
    journal.observed.insert(other->result.observed.begin(), other->result.observed.end());
    journal.warnings = other->result.warnings;
    journal.not_reusable = other->result.not_reusable;
    journal.facts.pins = other->result.facts.get<Facts>().pins;
    return other->result.output.get<Output>();
  }

  const FreeEntry entry = find_free_entry(name, resources.provisioner.leases());
  Output output = build_prefix(spec, entry.path, resources);
  engine::write_outcome(handover,
                        {.key = key,
                         .result = {.output = output,
                                    .observed = {journal.observed.begin(), journal.observed.end()},
                                    .facts = Facts{.pins = resources.provisioner.pins().used()},
                                    .warnings = journal.warnings,
                                    .not_reusable = journal.not_reusable}});
  return output;
}

PrefixInUse::PrefixInUse(const std::optional<DependenciesJob::Output>& dependencies) {
  if (!dependencies) return;
  const fs::path entry = cache_entry("dependencies", dependencies->entry);
  path_ = entry / "prefix";
  leases_.hold(entry);

  in_use_ = FileLock::acquire(use_lock(entry), FileLock::Mode::shared);
  // A rebuild, or another source, may have left other content here, which others may be reading.
  // Replace it only once they are done.
  for (Mark mark = read_mark(entry); !mark.tree.empty() && mark.tree != dependencies->prefix;
       mark = read_mark(entry)) {
    in_use_.reset();
    {
      const FileLock alone = FileLock::acquire(use_lock(entry));
      restore(entry, dependencies->prefix);
    }
    in_use_ = FileLock::acquire(use_lock(entry), FileLock::Mode::shared);
  }
  restore(entry, dependencies->prefix);
}

}  // namespace felloe::jobs
