#include "jobs/kept_layer.hpp"

#include <algorithm>

#include "base/file_status.hpp"
#include "base/log.hpp"
#include "base/named_secrets.hpp"
#include "base/read_watch.hpp"
#include "environment/image_files.hpp"
#include "environment/namespace_engine.hpp"
#include "jobs/freshness.hpp"
#include "jobs/prepared_source.hpp"
#include "scan/scan.hpp"
#include "source/snapshot.hpp"
#include "store/cache.hpp"
#include "store/sharing.hpp"

namespace felloe::jobs {

// What a layer was made from, and what its commands did to the source.
struct LayerRecord {
  std::set<std::string> read;  // files of the source
  std::string source;          // the digest_as_read of that
  std::vector<engine::Observation> observed;
  std::string written;  // a stored tree of the source's new and changed files
  Strings removed;
};
FELLOE_FIELDS(LayerRecord, read, source, observed, written, removed)

namespace {

using Kind = engine::Observation::Kind;
using ReadPaths = std::optional<std::set<fs::path>>;

constexpr const char* record_name = "layer.json";

store::Tree source_of(const Placement& placement) {
  return placement.prepared_tree.empty() ? store::Tree{}
                                         : store::load_tree(placement.prepared_tree);
}

store::Tree files_in(const fs::path& folder) {
  store::Tree tree;
  store::add_to_tree(tree, folder, "");
  return tree;
}

class LayerMaker {
 public:
  LayerMaker(const engine::Task& task, const environment::ContainerRun& run)
      : task_(task),
        run_(run),
        placement_(task.placement.get<Placement>()),
        mounts_(environment::recipe_mounts(task.spec.at("setup").get<Setup>().settings.environment,
                                           placement_.recipe_folder)) {}

  bool serves(const std::string& name) {
    const fs::path entry = cache_entry("images", name);
    if (task_.attempt.afresh || placement_.pins.refresh || may_leave_recipe_folder(task_.spec) ||
        !leases_.hold_if_made(entry))
      return false;
    const auto record = read_json(entry / record_name).get<LayerRecord>();
    const auto is_unchanged = [&](const engine::Observation& observation) {
      return observation.digest == digest_of(observation);
    };
    return digest_as_read(source_of(placement_), record.read) == record.source &&
           store::has_tree(record.written) && std::ranges::all_of(record.observed, is_unchanged);
  }

  LayerResult make(const RunInside& run_inside) {
    const std::string name = "layer-" + unique_name();
    // Until it is complete it lies among the work folders, which pruning always takes.
    const TempDir scratch(cache_root() / "work");
    environment::make_unshared_folder(scratch.path());
    const environment::Layer layer{scratch.path() / "layer", true};
    const fs::path copy = layer.folder / "source";
    const fs::path overlay_work = layer.folder / "work";
    for (const fs::path& folder : {layer.changes(), overlay_work, copy})
      fs::create_directories(folder);
    source::restore(source_of(placement_), copy);
    const store::Tree before = files_in(copy);

    std::vector<fs::path> watched{copy};
    for (const environment::Mount& mount : mounts_) watched.push_back(mount.outside);
    ReadWatch watch(watched);
    const engine::Outcome outcome = run_commands(layer, copy, run_inside);
    const ReadPaths read = watch.finish();
    environment::open_to_owner(layer.folder);
    if (!outcome.succeeded()) return {.failure = outcome};
    if (outcome.result.facts.get<Facts>().layer_holds_secret) {
      log_line("environment.before-all wrote a secret to a file, so it runs again in each job");
      return {};
    }

    LayerRecord record;
    note_source(record, before, copy, read);
    note_outside_files(record, read);
    write_file(layer.folder / record_name, compact_json(record));
    const fs::path mount_point = layer.changes() / fs::path(layer_source).relative_path();
    for (const fs::path& folder : {copy, overlay_work, mount_point}) remove_tree(folder);
    leases_.ensure(cache_entry("images", name),
                   [&](const fs::path& entry) { fs::rename(layer.folder, entry); });
    return {name};
  }

 private:
  std::string digest_of(const engine::Observation& observation) const {
    return current_digest(observation, placement_, tools::Pins(tools::PinSources{}));
  }

  engine::Outcome run_commands(const environment::Layer& layer, const fs::path& copy,
                               const RunInside& run_inside) const {
    environment::ContainerRun run = run_;
    run.layer = layer;
    run.mounts.push_back({copy, layer_source, ""});
    Placement placement = placement_;
    placement.new_layer = layer.folder;
    return run_inside(run, placement);
  }

  void note_source(LayerRecord& record, const store::Tree& before, const fs::path& copy,
                   const ReadPaths& read) const {
    store::Tree written = files_in(copy);
    bool reads_all = !read;
    for (const auto& [name, entry] : before) {
      const auto now = written.find(name);
      const bool is_same = now != written.end() && now->second == entry;
      if (now == written.end()) record.removed.push_back(name);
      if (is_same) written.erase(now);
      if (is_same && !(read && read->contains(copy / name))) continue;
      record.read.insert(name);
      // git also answers from the status of files that it does not open.
      if (entry.is_blob() && is_in_repository_folder(name)) reads_all = true;
    }
    const store::Tree tree = source_of(placement_);
    if (reads_all) {
      for (const auto& [name, entry] : tree) record.read.insert(name);
    }
    record.source = digest_as_read(tree, record.read);
    record.written = store::save_tree(written);
  }

  void note_outside_files(LayerRecord& record, const ReadPaths& read) const {
    std::vector<engine::Observation>& observed = record.observed;
    for (const environment::Mount& mount : mounts_) {
      for (const fs::path& path : read.value_or(std::set<fs::path>{mount.outside})) {
        if (is_inside(path, mount.outside)) observed.push_back({Kind::path, path.string()});
      }
    }
    const std::string folder = placement_.recipe_folder.string();
    if (reaches_recipe_folder(task_.spec)) observed.push_back({Kind::recipe_folder, folder});
    // Another checkout has its own files beside the recipe, and perhaps its own mounts.
    if (!observed.empty()) observed.push_back({Kind::checkout, folder});
    for (engine::Observation& observation : observed) observation.digest = digest_of(observation);
  }

  const engine::Task& task_;
  const environment::ContainerRun& run_;
  Placement placement_;
  std::vector<environment::Mount> mounts_;
  store::Leases leases_;
};

}  // namespace

KeptLayer::KeptLayer(const std::string& name) : entry_(cache_entry("images", name)) {
  leases_.hold(entry_);
}

std::string KeptLayer::changed_source(const std::string& tree) const {
  if (tree.empty()) return tree;
  const auto record = read_json(entry_ / record_name).get<LayerRecord>();
  store::Tree files = store::load_tree(tree);
  for (const std::string& name : record.removed) files.erase(name);
  for (const auto& [name, entry] : store::load_tree(record.written)) files[name] = entry;
  return store::save_tree(files);
}

LayerResult find_or_make_layer(const engine::Task& task, const environment::ContainerRun& run,
                               const RunInside& run_inside) {
  // Projects with the same commands would otherwise keep replacing each other's layer.
  const auto source = task.placement.get<Placement>().source;
  const std::string key = run.image + task.attempt.key + (source ? source->project_name : "");
  const fs::path newest = store::personal_entry("images", "newest-" + store::short_key(key));
  const FileLock alone = FileLock::acquire(entry_lock_path(newest) += ".make");

  LayerMaker maker(task, run);
  if (fs::exists(newest) && maker.serves(read_file(newest))) {
    touch_entry(newest);
    return {read_file(newest)};
  }
  LayerResult result = maker.make(run_inside);
  if (!result.name.empty()) write_file(newest, result.name);
  return result;
}

bool layer_holds_secret(const Setup& setup, const fs::path& entry, std::int64_t began) {
  const Variables secrets = secrets_to_search_for(setup.settings.environment.secrets);
  if (secrets.empty()) return false;
  scan::NamedFiles written;
  for (const fs::path& folder : {environment::Layer{entry}.changes(), entry / "source"}) {
    for (const fs::directory_entry& file : fs::recursive_directory_iterator(folder)) {
      if (file.is_symlink() || !file.is_regular_file()) continue;
      if (file_status(file.path()).value_or(FileStatus{}).changed >= began)
        written[file.path().string()] = file.path();
    }
  }
  return !scan::find_values({}, written, secrets).empty();
}

std::string digest_as_read(store::Tree tree, const std::set<std::string>& read) {
  std::erase_if(tree, [&](const auto& item) {
    return is_in_repository_folder(item.first) && !read.contains(item.first);
  });
  for (auto& [name, entry] : tree) {
    if (entry.is_blob() && !read.contains(name)) entry.content.clear();
  }
  return store::tree_digest(tree);
}

}  // namespace felloe::jobs
