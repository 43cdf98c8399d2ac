// What `environment.before-all` did, kept so that it runs once and not in each container.
//
// Its changes to the image are a layer, and those to the source are laid over each job's copy. It
// sees the source at `layer_source`. In later containers that is a link to the job's own copy, so a
// path that it wrote down stays right.
//
// A layer serves while the image, the settings, the names of the source's files and the files that
// the commands read are the same. So editing the project's code does not install its packages
// again.
#pragma once

#include <functional>

#include "engine/job.hpp"
#include "environment/container.hpp"
#include "jobs/placement.hpp"
#include "jobs/setup.hpp"
#include "store/leases.hpp"
#include "store/tree.hpp"

namespace felloe::jobs {

constexpr const char* layer_source = "/felloe-source";

// An entry of the cache. Pruning leaves it alone while this object lasts.
class KeptLayer {
 public:
  explicit KeptLayer(const std::string& name);

  environment::Layer layer() const { return {entry_}; }
  // The stored tree with the commands' changes to the source.
  std::string changed_source(const std::string& tree) const;

 private:
  fs::path entry_;
  store::Leases leases_;
};

// Runs the environment job in a container.
using RunInside =
    std::function<engine::Outcome(const environment::ContainerRun&, const Placement&)>;

struct LayerResult {
  std::string name;                        // empty where no layer can be kept
  std::optional<engine::Outcome> failure;  // of the commands
};

// For the environment job `task`. A name is never used twice, so it stands for the layer's content.
LayerResult find_or_make_layer(const engine::Task& task, const environment::ContainerRun& run,
                               const RunInside& run_inside);

// For the job inside: whether a file that it has written since `began` has a secret's value.
bool layer_holds_secret(const Setup& setup, const fs::path& entry, std::int64_t began);

// A digest of the tree's names, and of the content of the files in `read`.
std::string digest_as_read(store::Tree tree, const std::set<std::string>& read);

}  // namespace felloe::jobs
