#include "jobs/workspace.hpp"

#include "base/file_status.hpp"
#include "base/interrupt.hpp"
#include "store/cache.hpp"
#include "store/sharing.hpp"
#include "store/tree.hpp"
#include "wrapper/records.hpp"

namespace felloe::jobs {

Workspace::Workspace(WorkspaceOptions options) : options_(std::move(options)), opened_(time_now()) {
  if (is_lasting()) {
    open_lasting_folder();
  } else {
    make_own_folder();
  }
}

Workspace::~Workspace() {
  try {
    if (spare_ && !options_.keep && !interrupted()) spare_->hand_on();
  } catch (const std::exception&) {
    // The next job then writes its own copy.
  }
  try {
    // The compilers' diagnostics have passed no mask, so they must not outlast the job.
    remove_tree(options_.keep || is_lasting() ? wrapper::failed_calls_file(folder_) : folder_);
  } catch (const std::exception&) {
    // Pruning the cache tries again.
  }
}

void Workspace::open_lasting_folder() {
  folder_ = store::personal_entry("kept", options_.lasting_name);
  leases_.hold(folder_);
  lasting_lock_ = FileLock::acquire(entry_lock_path(folder_) += ".make");
  if (options_.afresh) remove_tree(folder_);
  for (const char* name :
       {"ccache.log", "output", "extras", "libraries", "tmp", "machine", "stand-ins"})
    remove_tree(folder_ / name);
  fs::create_directories(folder_);
}

void Workspace::make_own_folder() {
  const std::string name = "felloe-" + store::short_key(unique_name());
  if (options_.parent.empty()) {
    folder_ = cache_entry("work", name);
    leases_.hold(folder_);
  } else {
    folder_ = options_.parent / name;
  }
  fs::create_directories(folder_);
  fs::permissions(folder_, fs::perms::owner_all);
}

void Workspace::reuse_source(const store::Tree& tree, const std::string& project) {
  spare_.emplace(project, folder_, source());
  spare_->check_out(tree);
}

void Workspace::clear() const {
  remove_tree(folder_);
  fs::create_directories(folder_);
}

fs::path Workspace::source() const {
  return is_in_place() ? options_.in_place : folder_ / "source";
}

fs::path Workspace::project() const {
  return options_.project.empty() ? source() : source() / options_.project;
}

bool Workspace::holds(const fs::path& path) const {
  return is_inside(path, folder_) || is_inside(path, source());
}

fs::path Workspace::check_out(const std::string& tree, const std::string& name) const {
  fs::path destination = folder_ / name;
  store::check_out(tree.empty() ? store::Tree{} : store::load_tree(tree), destination);
  return destination;
}

std::string Workspace::save(const std::string& name) const {
  store::Tree tree;
  store::add_to_tree(tree, folder_ / name, "");
  return tree.empty() ? "" : store::save_tree(tree);
}

}  // namespace felloe::jobs
