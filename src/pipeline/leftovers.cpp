#include "pipeline/leftovers.hpp"

#include <algorithm>
#include <set>

#include "base/error.hpp"
#include "base/glob.hpp"
#include "base/interrupt.hpp"
#include "binary/dwarf/source_files.hpp"
#include "binary/elf/file.hpp"
#include "store/blobs.hpp"
#include "store/tree.hpp"
#include "wheel/wheel.hpp"

namespace felloe::pipeline {
namespace {

void add_followed(store::Tree& tree, const fs::path& path, const std::string& name) {
  if (!fs::is_directory(path)) return store::add_to_tree(tree, fs::canonical(path), name);
  for (const fs::directory_entry& entry : fs::directory_iterator(path)) {
    const std::string child = name + "/" + entry.path().filename().string();
    const bool stays = entry.is_symlink() && is_inside(path / fs::read_symlink(entry), path) &&
                       fs::read_symlink(entry).is_relative();
    stays || !entry.exists() ? store::add_to_tree(tree, entry.path(), child)
                             : add_followed(tree, entry.path(), child);
  }
}

class LibraryFinder {
 public:
  LibraryFinder(Workspace& workspace, std::vector<fs::path> searched)
      : workspace_(workspace), searched_(std::move(searched)) {}

  void need_those_of(ByteView bytes, const fs::path& origin) {
    const auto identity = elf::identify(bytes);
    if (!identity || !identity->linked()) return;
    elf::Linking linking;
    try {
      linking = elf::File(bytes).linking();
    } catch (const Error&) {
      return;  // the repair judges it
    }
    std::vector<fs::path> own;
    for (const std::string& folder :
         split(linking.runpath.value_or(linking.rpath.value_or("")), ":")) {
      own.emplace_back(replace_all(folder, "$ORIGIN", origin.string()));
    }
    for (const std::string& name : linking.needed) {
      if (const auto file = known_.insert(name).second ? find(name, own) : std::nullopt)
        add(*file, fs::path(name).filename());
    }
  }

  void add(const fs::path& file, const std::string& name) {
    add_followed(tree_, file, name);
    if (fs::is_regular_file(file))
      need_those_of(MappedFile(file).view(), fs::canonical(file).parent_path());
  }

  std::optional<fs::path> find(const std::string& name, std::vector<fs::path> folders) const {
    folders.insert(folders.end(), searched_.begin(), searched_.end());
    const recipe::Repair& repair = workspace_.build().repair;
    for (const fs::path& folder : folders) {
      const bool ours =
          is_inside(folder, workspace_.folder()) || is_inside(folder, workspace_.source());
      const bool supplied =
          is_inside(folder, workspace_.folder() / "venv") && !repair.from_wheels.empty();
      if (ours && !supplied && fs::is_regular_file(folder / name)) return folder / name;
    }
    return std::nullopt;
  }

  void is_in_wheel(const std::string& name) { known_.insert(name); }
  const store::Tree& tree() const { return tree_; }

 private:
  Workspace& workspace_;
  std::vector<fs::path> searched_;
  std::set<std::string> known_;
  store::Tree tree_;
};

}  // namespace

void keep_libraries(Workspace& workspace, const environment::Environment& environment,
                    const fs::path& wheel_file, std::vector<fs::path> searched) {
  const recipe::Repair& repair = workspace.build().repair;
  for (const std::string& folder : repair.library_path)
    searched.insert(searched.begin(), workspace.project() / environment.expand(folder));
  LibraryFinder finder(workspace, std::move(searched));
  const auto wheel = wheel::Wheel::open_lazily(wheel_file);
  for (const wheel::Member& member : wheel.members())
    finder.is_in_wheel(fs::path(member.name).filename());
  for (const wheel::Member& member : wheel.members()) {
    if (elf::has_magic(wheel.head(member.name)))
      finder.need_those_of(wheel.content(member.name), "/nonexistent");
  }
  for (std::size_t i = 0; i < repair.include.size(); ++i) {
    const std::string name = environment.expand(split(repair.include[i], "=").at(0));
    const fs::path path = (workspace.project() / name).lexically_normal();
    if (!is_inside(path, workspace.folder()) && !is_inside(path, workspace.source())) continue;
    std::vector<fs::path> files;
    for (const std::string& match : find_matches(path.root_path(), path.relative_path()))
      files.push_back(path.root_path() / match);
    if (const auto built =
            files.empty() && !contains(name, "/") ? finder.find(name, {}) : std::nullopt)
      files.push_back(*built);
    for (const fs::path& file : files)
      finder.add(file, fmt::format("included/{}/{}", i,
                                   (file.has_filename() ? file : file.parent_path()).filename()));
  }
  if (!finder.tree().empty())
    workspace.result().trees["libraries"] = store::save_tree(finder.tree());
}

void keep_sources(Workspace& workspace, const environment::Environment& environment,
                  const fs::path& wheel_file) {
  if (workspace.build().symbols.level == "none") return;
  store::Tree tree;
  const auto add_sources_of = [&](ByteView bytes) {
    if (!elf::has_magic(bytes)) return;
    try {
      for (const std::string& recorded : dwarf::source_files(elf::File(bytes))) {
        const std::string name = fs::path(recorded)
                                     .lexically_normal()
                                     .lexically_relative(recorded_work_folder)
                                     .generic_string();
        const fs::path file = workspace.folder() / name;
        if (!name.starts_with("..") && !tree.contains(name) && fs::is_regular_file(file))
          add_followed(tree, file, name);
      }
    } catch (const Error&) {
      check_interrupt();  // a binary that cannot be read is for the repair to judge
    }
  };
  const auto wheel = wheel::Wheel::open_lazily(wheel_file);
  for (const wheel::Member& member : wheel.members()) {
    if (elf::has_magic(wheel.head(member.name))) add_sources_of(wheel.content(member.name));
  }
  Variables& trees = workspace.result().trees;
  for (const auto& [name, entry] :
       trees.contains("libraries") ? store::load_tree(trees["libraries"]) : store::Tree{}) {
    if (entry.is_blob()) add_sources_of(store::open_blob(entry.content).view());
  }
  const fs::path& prefix = environment.request().prefix;
  for (const std::string& name : prefix.empty() ? Strings{} : find_matches(prefix, "lib*/*.so*")) {
    if (fs::is_regular_file(fs::symlink_status(prefix / name)))
      add_sources_of(MappedFile(prefix / name).view());
  }
  if (!tree.empty()) trees["sources"] = store::save_tree(tree);
}

void keep_extras(Workspace& workspace, const environment::Environment& environment) {
  store::Tree tree;
  for (const std::string& output : workspace.build().compile.outputs) {
    const fs::path pattern = (workspace.project() / environment.expand(output)).lexically_normal();
    fs::path start = pattern.parent_path();
    for (const fs::path& known :
         {environment.request().prefix, workspace.folder(), workspace.folder() / "scratch",
          workspace.source(), workspace.project()}) {
      if (!known.empty() && is_inside(pattern, known)) start = known;
    }
    const Strings matches = find_matches(start, pattern.lexically_relative(start));
    if (matches.empty()) fail("build.outputs: {} matches no file", output);
    for (const std::string& match : matches)
      add_followed(tree, start / match,
                   match.ends_with('/') ? match.substr(0, match.size() - 1) : match);
  }
  if (!tree.empty()) workspace.result().trees["extras"] = store::save_tree(tree);
}

}  // namespace felloe::pipeline
