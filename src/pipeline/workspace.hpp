// What every kind of job works with: its task, a folder of its own, and the result so far.
#pragma once

#include "base/file.hpp"
#include "engine/job.hpp"
#include "environment/environment.hpp"
#include "store/tree.hpp"

namespace felloe::pipeline {

class Workspace {
 public:
  explicit Workspace(const engine::Task& task);
  Workspace(const Workspace&) = delete;
  Workspace& operator=(const Workspace&) = delete;
  ~Workspace();

  const engine::Task& task() const { return task_; }
  const recipe::Build& build() const { return build_; }
  tools::Provisioner& provisioner() { return provisioner_; }
  engine::Result& result() { return result_; }
  std::string spec(const std::string& name) const;  // empty where there is none

  // Made when it is first asked for, and removed with this object unless it is to be kept.
  const fs::path& folder();
  fs::path source() { return in_place() ? fs::path(spec("root")) : folder() / "source"; }
  fs::path project();
  // Copies as much of the source as the job's key holds.
  void check_out_source();
  // A stored folder of a job that this one needs. It is empty where there is none.
  fs::path check_out(const std::string& step, const std::string& tree);
  std::string output(const std::string& step, const std::string& name) const;
  void keep_tree(const std::string& name, const fs::path& folder);

  // `prefix` is by default that of the dependencies.
  environment::Environment open_environment(environment::Purpose purpose, fs::path prefix = {});
  // A file that the recipe names: the project's, else the one beside the recipe.
  fs::path find_file(const std::string& expanded_name);

  // Makes a file or folder of this machine an input of the job.
  void observe_path(const fs::path& path);
  // Likewise for all that the compiler was told to use. Returns the folders of libraries.
  std::vector<fs::path> observe_compiler(const environment::Environment& environment);
  // Adds the pins that were used to the result, and returns it.
  engine::Result finish();

 private:
  bool in_place() const { return build_.environment.in_place && compiles(); }
  bool compiles() const { return task_.step == "compile" || task_.step == "shell"; }
  void open_kept_folder();

  const engine::Task& task_;
  recipe::Build build_;
  tools::Provisioner provisioner_;
  engine::Result result_;
  fs::path folder_;
  bool removes_folder_ = false;
  std::optional<FileLock> kept_lock_;
};

// As the tree and the output "wheel", with the notes "sha256" and "size".
void keep_wheel(engine::Result& result, const fs::path& file);

// Of the prepared source `tree`, the files that the spec's patterns select, without any repository.
store::Tree selected_source(store::Tree tree, const Variables& spec);

// The folder that `environment.scratch` names; empty for the cache.
fs::path scratch_folder(const recipe::Build& build, const fs::path& recipe_folder);

}  // namespace felloe::pipeline
