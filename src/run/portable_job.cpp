#include "run/portable_job.hpp"

#include "jobs/freshness.hpp"
#include "jobs/job_types.hpp"
#include "jobs/prepared_source.hpp"
#include "jobs/test_folder.hpp"
#include "store/blobs.hpp"
#include "store/cache.hpp"

namespace felloe::run {

namespace {

// The lock file travels among the files beside the recipe, under this name.
constexpr const char* lock_name = ".felloe.lock";

// The files beside the recipe that the job's keys name. They travel even where git ignores them.
Strings named_files(const engine::Job& job) {
  Strings names;
  const auto setup = jobs::setup_of(job.spec);
  for (const auto& [name, digest] : jobs::keyed_files(job.spec)) names.push_back(name);
  if (!setup) return names;

  const recipe::Environment& environment = setup->settings.environment;
  names.push_back(environment.setup);
  if (job.step == Step::environment && !environment.dockerfile.empty()) {
    const fs::path own_folder = fs::path(environment.dockerfile).parent_path() / ".";
    names.push_back(environment.dockerfile);
    names.push_back(environment.context.empty() ? own_folder.string() : environment.context);
  }
  return names;
}

// Data is on the testing machine, so a relative path starts where its user is.
void find_test_data_here(engine::Job& job) {
  auto spec = job.spec.get<jobs::TestJob::Spec>();
  for (std::string& entry : spec.test.data) {
    if (contains(entry, "{env:")) continue;  // the job fills that in
    const auto data =
        jobs::DataFolder::parse(replace_all(entry, "{recipe}", "."), fs::current_path());
    entry = data.name + "=" + data.path.string();
  }
  job.spec = spec;
}

}  // namespace

// A test in a container needs the environment job too, which pulls or builds the image.
bool may_run_elsewhere(const engine::Job& job) {
  if (job.step != Step::environment) return job.step >= Step::scan;
  return environment::describe(jobs::setup_of(job.spec)->settings).in_container;
}

void make_portable(engine::Job& job) {
  const auto here = job.placement.get<jobs::Placement>();
  jobs::Placement portable{.secrets = here.secrets, .recipe_tree = save_recipe_files(job, here)};
  if (auto setup = jobs::setup_of(job.spec)) {
    if (here.source) {
      const std::string& original = here.source->tree;
      const std::string prepared =
          jobs::prepare_source(original, setup->source, here.recipe_folder, here.pins.offline);
      portable.source = {
          .tree = store::save_tree(jobs::selected_files(prepared, original, setup->source))};
    }
    // The stored tree is prepared and selected already. The digest of a variable stays here, since
    // a short value could be guessed from it.
    setup->source = {.project = setup->source.project};
    setup->variables.clear();
    job.spec["setup"] = *setup;
  }
  job.placement = portable;
}

std::string save_recipe_files(const engine::Job& job, const jobs::Placement& placement) {
  const fs::path& folder = placement.recipe_folder;
  store::Tree tree;
  if (!placement.recipe_tree.empty()) tree = store::load_tree(placement.recipe_tree);
  for (const std::string& name : named_files(job)) {
    fs::path path = (folder / replace_all(name, "{recipe}/", "")).lexically_normal();
    std::error_code too_long;
    if (name.empty() || !is_inside(path, folder) || !fs::exists(path, too_long)) continue;
    if (!path.has_filename()) path = path.parent_path();
    const std::string relative = path.lexically_relative(folder).generic_string();
    store::add_to_tree(tree, fs::canonical(path), relative == "." ? "" : relative);
  }
  std::erase_if(tree, [](const auto& item) { return jobs::is_in_repository_folder(item.first); });
  if (!placement.pins.lock_file.empty())
    tree[lock_name] = {.content = store::put_file(placement.pins.lock_file)};
  return store::save_tree(tree);
}

Strings trees_of(const engine::Job& job) {
  const auto placement = job.placement.get<jobs::Placement>();
  Strings trees{placement.recipe_tree};
  if (placement.source) trees.push_back(placement.source->tree);
  return trees;
}

void place_here(engine::Job& job, const fs::path& run_folder, bool offline) {
  auto placement = job.placement.get<jobs::Placement>();
  const fs::path folder = run_folder / "recipes" / store::short_key(placement.recipe_tree);
  store::check_out(store::load_tree(placement.recipe_tree), folder);
  placement.recipe_folder = folder;
  placement.pins = {.lock_file = fs::exists(folder / lock_name) ? folder / lock_name : "",
                    .choices = cache_entry("choices", "tests"),
                    .locking = true,
                    .offline = offline};
  placement.pins.note_users_settings();
  job.placement = placement;
  if (job.step == Step::test) find_test_data_here(job);
}

}  // namespace felloe::run
