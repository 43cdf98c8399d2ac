// A prefix holds its own path, in .pc files and scripts, so it is built where it stays: in the
// cache, under a name that comes from the job's key. The store has a copy to restore it from.
#include "base/file_status.hpp"
#include "base/log.hpp"
#include "pipeline/jobs.hpp"
#include "store/cache.hpp"
#include "store/signature.hpp"
#include "store/tree.hpp"

namespace felloe::pipeline {
namespace {

// It holds the stored tree's digest, and the signature that the prefix had when it matched that.
fs::path mark_of(const fs::path& entry) {
  return entry / "content";
}

std::string mark_text(const fs::path& entry, const std::string& tree) {
  return tree + " " + store::signature_of(entry / "prefix");
}

FileLock lock_entry(Workspace& workspace, const fs::path& entry) {
  workspace.provisioner().leases().hold(entry);
  return FileLock::acquire(entry_lock_path(entry) += ".make");
}

}  // namespace

void run_dependencies(Workspace& workspace) {
  const recipe::Dependencies& settings = workspace.build().dependencies;
  const std::string name = store::short_key(workspace.task().key);
  const fs::path entry = cache_entry("dependencies", name);
  const fs::path answer = entry / "answer.json";
  const std::int64_t began = time_now();
  const FileLock alone = lock_entry(workspace, entry);
  const auto other = engine::read_outcome(answer);
  if (other && file_status(answer).value_or(FileStatus{}).modified >= began) {
    log_line("another run has just built them");
    workspace.result() = other->result;
    return;
  }
  remove_tree(entry);
  fs::create_directories(entry / "prefix");

  workspace.check_out_source();
  environment::Environment environment =
      workspace.open_environment(environment::Purpose::compile, entry / "prefix");
  environment.add(settings.env);
  environment.wrap_compilers();
  environment.run(settings.command, "dependencies.command", workspace.project());

  engine::Result& result = workspace.result();
  for (const fs::path& folder : workspace.observe_compiler(environment)) {
    if (!is_inside(folder, workspace.folder()) && !is_inside(folder, cache_root()))
      result.outputs["folders"] += folder.string() + "\n";
  }
  store::Tree tree;
  store::add_to_tree(tree, entry / "prefix", "");
  if (tree.empty())
    result.warnings.emplace_back("dependencies.command installed nothing into {prefix}");
  result.trees["prefix"] = store::save_tree(tree);
  result.outputs["entry"] = name;
  note_ccache(workspace);
  write_file(mark_of(entry), mark_text(entry, result.trees["prefix"]));
  engine::write_outcome(answer, {.result = result});
}

fs::path restore_dependencies(Workspace& workspace) {
  const std::string& tree = workspace.task().needs.at("dependencies").trees.at("prefix");
  const fs::path entry = cache_entry("dependencies", workspace.output("dependencies", "entry"));
  const FileLock alone = lock_entry(workspace, entry);
  if (!fs::exists(mark_of(entry)) || read_file(mark_of(entry)) != mark_text(entry, tree)) {
    // Files that are right stay in place, since another build may be reading them.
    store::Tree present;
    store::add_to_tree(present, entry / "prefix", "");
    store::check_out(store::load_tree(tree), entry / "prefix", present);
    write_file(mark_of(entry), mark_text(entry, tree));
  }
  return entry / "prefix";
}

}  // namespace felloe::pipeline
