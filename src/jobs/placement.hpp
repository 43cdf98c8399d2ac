// What a job is told beside its spec, and what it tells beside its output. Neither is in a key.
#pragma once

#include "missing/remedy.hpp"
#include "model/records.hpp"
#include "recipe/build.hpp"
#include "source/gaps.hpp"
#include "tools/provisioner.hpp"

namespace felloe::jobs {

struct SourceLocation {
  fs::path root;             // the user's folder; empty on another machine
  std::string project_name;  // names what the cache keeps for the project
  std::vector<fs::path> git_objects;
  source::Gaps gaps;
  std::string tree;  // the stored snapshot, which is only made once a job has to run
};
FELLOE_FIELDS(SourceLocation, root, project_name, git_objects, gaps, tree)

// Where things lie on this machine, and what is asked of the job this time.
struct Placement {
  fs::path recipe_folder;
  fs::path recipe_file;  // empty where there is none
  tools::PinSources pins;
  std::optional<SourceLocation> source;  // none for a job that does not see the source
  std::string scratch;                   // environment.scratch
  Strings secrets;                       // names and globs of the variables whose values are masked
  bool keep_folder = false;
  std::uint64_t memory_per_compile = 0;  // in bytes; 0 where the recipe does not say
  fs::path job_server;                   // empty where the job keeps to its share of the cores

  bool only_fetch = false;  // choose and install what the job needs, and stop there
  bool prefetches = false;  // do what prefetch.hpp says, in place of the job
  // Hand the compile job's environment to the user. The shell runs this text, unless it is empty.
  std::optional<std::string> shell;
  // For `felloe lock`, which runs no test job: the tests whose runtimes and tools are to be pinned
  // too.
  std::vector<recipe::Test> tests;

  // A test job does one of these in place of testing; see test_bundle.hpp.
  bool exports_bundle = false;
  Json bundle_result;  // null where there is none

  // The job's first process sets these for the work that follows.
  std::string prepared_tree;  // the snapshot with the recipe's downloads and patches
  fs::path outer_lock;        // inside a container, a lock that the process outside holds
  fs::path new_layer;         // where the container's changes go, if they are to be kept
  bool has_layer = false;     // the container has what environment.before-all did

  // The stored files beside the recipe, which take the place of `recipe_folder` on another machine.
  std::string recipe_tree;

  bool in_container() const { return !outer_lock.empty(); }
};
FELLOE_FIELDS(Placement, recipe_folder, recipe_file, pins, source, scratch, secrets, keep_folder,
              memory_per_compile, job_server, only_fetch, prefetches, shell, tests, exports_bundle,
              bundle_result, prepared_tree, outer_lock, new_layer, has_layer, recipe_tree)

struct Facts {
  tools::PinTable pins;  // that it used
  std::optional<CacheUse> ccache;
  Strings ccache_misses;  // which files, and why
  std::vector<CompileTime> slowest_compiles;
  fs::path kept_folder;
  int shell_exit_code = 0;
  bool layer_holds_secret = false;
  // Inside a container nothing is installed. The job stops, and asks the process outside for this.
  std::optional<tools::CondaRequest> missing_packages;
  missing::Remedy remedy;  // for what its commands lacked
};
FELLOE_FIELDS(Facts, pins, ccache, ccache_misses, slowest_compiles, kept_folder, shell_exit_code,
              layer_holds_secret, missing_packages, remedy)

}  // namespace felloe::jobs
