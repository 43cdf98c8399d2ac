#include "jobs/resources.hpp"

#include <algorithm>

#include "base/error.hpp"
#include "base/sizes.hpp"
#include "jobs/prepared_source.hpp"
#include "source/snapshot.hpp"
#include "store/blobs.hpp"

namespace felloe::jobs {

namespace {

fs::path source_mark(const Workspace& workspace) {
  return workspace.folder() / "source-tree";
}

unsigned cores_for_commands(const Resources& resources) {
  const engine::Attempt& attempt = resources.attempt;
  const std::uint64_t each = resources.placement.memory_per_compile;
  return each == 0 ? attempt.cores
                   : compiles_that_fit(usable_memory(), each, attempt.cores, attempt.all_cores);
}

// The limit bounds the work that no wrapper sees, such as Cython's, where many jobs run at once.
unsigned compiles_at_once(const Resources& resources) {
  constexpr unsigned most_shares = 4;
  if (resources.placement.job_server.empty()) return cores_for_commands(resources);
  return std::min(resources.attempt.all_cores, most_shares * resources.attempt.cores);
}

}  // namespace

unsigned compiles_that_fit(std::uint64_t memory, std::uint64_t each, unsigned cores,
                           unsigned all_cores) {
  const std::uint64_t share = memory / std::max(all_cores, cores) * cores;
  return static_cast<unsigned>(std::clamp<std::uint64_t>(share / each, 1, cores));
}

std::optional<store::Tree> source_in(const Workspace& workspace) {
  const fs::path mark = source_mark(workspace);
  if (!fs::exists(mark) || !store::has_blob(read_file(mark))) return std::nullopt;
  return store::load_tree(read_file(mark));
}

environment::Request environment_request(const Setup& setup, const Resources& resources,
                                         const fs::path& prefix) {
  environment::Settings settings = setup.settings;
  if (resources.placement.has_layer) settings.environment.before_all.clear();
  return {.settings = settings,
          .provisioner = resources.provisioner,
          .work = resources.workspace.folder(),
          .source = resources.workspace.source(),
          .project = resources.workspace.project(),
          .recipe_folder = resources.placement.recipe_folder,
          .prefix = prefix,
          .cores = cores_for_commands(resources),
          .compiles = compiles_at_once(resources),
          .job_server = resources.placement.job_server,
          .source_date = setup.source.date,
          .recache = resources.attempt.retry,
          .afresh = resources.attempt.afresh};
}

void check_out_source(const SourceInput& source, const Resources& resources) {
  Workspace& workspace = resources.workspace;
  const std::string& prepared = resources.placement.prepared_tree;
  if (prepared.empty() || workspace.is_in_place()) return;
  const store::Tree tree = source.patterns.empty()
                               ? store::load_tree(prepared)
                               : selected_files(prepared, resources.placement.source->tree, source);

  // Below this size, a fresh copy takes no time worth the disk space of a spare one.
  constexpr std::size_t fewest_reused_files = 2000;
  if (tree.size() >= fewest_reused_files && source.patterns.empty() && !workspace.is_lasting() &&
      !resources.placement.in_container()) {
    workspace.reuse_source(tree, resources.placement.source->project_name);
    fs::create_directories(workspace.project());
    return;
  }
  // A lasting folder notes which tree it holds, so that unchanged files keep their times.
  const std::optional<store::Tree> previous = source_in(workspace);
  if (!previous) remove_tree(workspace.source());
  const fs::path mark = source_mark(workspace);
  remove_tree(mark);
  source::restore(tree, workspace.source(), previous.value_or(store::Tree{}));
  fs::create_directories(workspace.project());
  if (workspace.is_lasting()) write_file(mark, prepared);
}

fs::path find_named_file(const std::string& expanded_name, const Resources& resources) {
  for (const fs::path& start : {resources.workspace.project(), resources.placement.recipe_folder}) {
    if (fs::exists(start / expanded_name)) return start / expanded_name;
  }
  fail("there is no file {}, in the project or beside the recipe", expanded_name);
}

}  // namespace felloe::jobs
