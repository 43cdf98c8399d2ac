#include "pipeline/workspace.hpp"

#include <set>

#include "base/json.hpp"
#include "base/log.hpp"
#include "environment/host.hpp"
#include "pipeline/inputs.hpp"
#include "pipeline/jobs.hpp"
#include "recipe/build_json.hpp"
#include "recipe/placeholders.hpp"
#include "source/snapshot.hpp"
#include "store/blobs.hpp"
#include "store/cache.hpp"

namespace felloe::pipeline {
namespace {

// The package lists of the system stand for these.
bool is_system_path(const fs::path& path) {
  return has({"/", "/tmp", "/usr/local"}, path.string()) || is_inside(path, "/lib") ||
         is_inside(path, "/lib64") || (is_inside(path, "/usr") && !is_inside(path, "/usr/local"));
}

// Only what is mounted can change; the rest is the image, which is known by its id.
std::optional<fs::path> outside_container(const fs::path& path, const recipe::Environment& settings,
                                          const fs::path& recipe_folder) {
  for (const std::string& mount : settings.mounts) {
    const Strings parts = split(replace_all(mount, "{recipe}", "."), ":");
    const fs::path outside = (recipe_folder / parts.at(0)).lexically_normal();
    const fs::path inside = parts.size() > 1 ? fs::path(parts[1]) : outside;
    if (is_inside(path, inside))
      return (outside / path.lexically_relative(inside)).lexically_normal();
  }
  return is_inside(path, recipe_folder) ? std::optional(path) : std::nullopt;
}

}  // namespace

void keep_wheel(engine::Result& result, const fs::path& file) {
  const std::string name = result.outputs["wheel"] = file.filename();
  const std::string digest = result.notes["sha256"] = store::put_file(file);
  result.notes["size"] = std::to_string(fs::file_size(file));
  result.trees["wheel"] = store::save_tree({{name, {.content = digest}}});
}

store::Tree selected_source(store::Tree tree, const Variables& spec) {
  const Strings patterns = split(spec.at("patterns"), "\n");
  const store::Tree original = store::load_tree(spec.at("original tree"));
  std::erase_if(tree, [&](const auto& item) {
    const bool added = !original.contains(item.first);  // by a patch or a download
    const bool selected =
        patterns.empty() || added || source::selects(patterns, spec.at("project"), item.first);
    return !selected || contains("/" + item.first + "/", "/.git/");
  });
  return tree;
}

fs::path scratch_folder(const recipe::Build& build, const fs::path& recipe_folder) {
  if (build.environment.scratch.empty()) return {};
  const fs::path folder = recipe::recipe_path(recipe_folder, build.environment.scratch);
  fs::create_directories(folder);
  return fs::canonical(folder);
}

Workspace::Workspace(const engine::Task& task)
    : task_(task),
      build_(recipe::decode(task.spec.at("build"))),
      provisioner_(pin_sources(task.spec)) {
  if (!spec("inside").empty()) provisioner_.delegate();
}

Workspace::~Workspace() {
  if (!removes_folder_) return;
  try {
    remove_tree(folder_);
  } catch (const std::exception&) {
    // Pruning the cache tries again.
  }
}

std::string Workspace::spec(const std::string& name) const {
  return task_.spec.contains(name) ? task_.spec.at(name) : "";
}

const fs::path& Workspace::folder() {
  if (!folder_.empty()) return folder_;
  if (build_.compile.keep_dir && compiles()) {
    open_kept_folder();
    return folder_;
  }
  const std::string name = "felloe-" + store::short_key(unique_name());
  folder_ = spec("scratch").empty() ? cache_entry("work", name) : fs::path(spec("scratch")) / name;
  if (spec("scratch").empty()) provisioner_.leases().hold(folder_);
  fs::create_directories(folder_);
  fs::permissions(folder_, fs::perms::owner_all);
  removes_folder_ = spec("keep").empty();
  if (!removes_folder_) result_.notes["kept folder"] = folder_;
  return folder_;
}

// Any change but one of the source or the Python gets a new folder, since a build system cannot
// be trusted to notice it.
void Workspace::open_kept_folder() {
  recipe::Build variant = build_;
  variant.id = variant.python = variant.axes["python"] = "";
  Json needs;
  for (const auto& [step, result] : task_.needs) needs[step] = {result.outputs, result.trees};
  folder_ = cache_entry("kept", store::short_key(spec("project name") + recipe::encode(variant) +
                                                 compact_json(needs)));
  provisioner_.leases().hold(folder_);
  kept_lock_ = FileLock::acquire(entry_lock_path(folder_) += ".make");
  if (task_.afresh || task_.retry) remove_tree(folder_);
  for (const char* name : {"ccache.log", "output", "extras", "libraries", "tmp"})
    remove_tree(folder_ / name);
  fs::create_directories(folder_);
}

fs::path Workspace::project() {
  return spec("project").empty() ? source() : source() / spec("project");
}

void Workspace::check_out_source() {
  if (spec("tree").empty() || in_place()) return;
  store::Tree tree = store::load_tree(spec("tree"));
  if (!spec("patterns").empty()) tree = selected_source(std::move(tree), task_.spec);
  const fs::path mark = folder() / "source-tree";
  const bool synced = fs::exists(mark) && store::has_blob(read_file(mark));
  if (!synced) remove_tree(source());
  const store::Tree previous = synced ? store::load_tree(read_file(mark)) : store::Tree{};
  remove_tree(mark);
  source::restore(tree, source(), previous);
  fs::create_directories(project());
  if (kept_lock_) write_file(mark, spec("tree"));
}

fs::path Workspace::check_out(const std::string& step, const std::string& tree) {
  fs::path place = folder() / tree;
  const Variables& trees = task_.needs.at(step).trees;
  store::check_out(trees.contains(tree) ? store::load_tree(trees.at(tree)) : store::Tree{}, place);
  return place;
}

std::string Workspace::output(const std::string& step, const std::string& name) const {
  const auto need = task_.needs.find(step);
  return need != task_.needs.end() && need->second.outputs.contains(name)
             ? need->second.outputs.at(name)
             : "";
}

void Workspace::keep_tree(const std::string& name, const fs::path& folder) {
  store::Tree tree;
  store::add_to_tree(tree, folder, "");
  if (!tree.empty()) result_.trees[name] = store::save_tree(tree);
}

environment::Environment Workspace::open_environment(environment::Purpose purpose,
                                                     fs::path prefix) {
  if (prefix.empty() && task_.needs.contains("dependencies")) prefix = restore_dependencies(*this);
  return environment::Environment({build_, provisioner_, purpose, folder(), source(), project(),
                                   spec("recipe folder"), prefix, task_.cores, spec("date"),
                                   task_.retry});
}

fs::path Workspace::find_file(const std::string& expanded_name) {
  for (const fs::path& start : {project(), fs::path(spec("recipe folder"))}) {
    if (fs::exists(start / expanded_name)) return start / expanded_name;
  }
  fail("there is no file {}, in the project or beside the recipe", expanded_name);
}

void Workspace::observe_path(const fs::path& path) {
  std::optional<fs::path> seen = path.lexically_normal();
  if (is_inside(*seen, cache_root()) || is_inside(*seen, folder()) ||
      (in_place() && is_inside(*seen, source())))
    return;
  if (!spec("inside").empty())
    seen = outside_container(*seen, build_.environment, spec("recipe folder"));
  if (seen && !is_system_path(*seen)) result_.observed[observed_path(*seen)];
}

std::vector<fs::path> Workspace::observe_compiler(const environment::Environment& environment) {
  for (const char* name : {"CPATH", "C_INCLUDE_PATH", "CPLUS_INCLUDE_PATH", "LIBRARY_PATH"}) {
    for (const fs::path& searched : environment::folders_in(environment.variables(), name))
      observe_path(searched);
  }
  std::vector<fs::path> libraries;
  std::set<fs::path> seen;
  for (const std::string& line :
       split_lines(fs::exists(folder() / "used") ? read_file(folder() / "used") : "")) {
    if (line.size() < 3 || line[2] != '/') continue;
    const fs::path path = fs::path(line.substr(2)).lexically_normal();
    observe_path(path);
    const fs::path place = line[0] == 'F' ? path.parent_path() : path;
    if (line[0] != 'I' && !is_system_path(place) && seen.insert(place).second)
      libraries.push_back(place);
  }
  return libraries;
}

engine::Result Workspace::finish() {
  for (const auto& [request, pins] : provisioner_.pins().used())
    result_.observed[observed_pins(request)];
  result_.notes["pins"] = compact_json(provisioner_.pins().used());
  return result_;
}

}  // namespace felloe::pipeline
