#include <algorithm>

#include "base/child.hpp"
#include "base/console.hpp"
#include "base/file_status.hpp"
#include "base/glob.hpp"
#include "base/log.hpp"
#include "environment/runtime.hpp"
#include "environment/shell.hpp"
#include "pipeline/backend.hpp"
#include "pipeline/graph.hpp"
#include "pipeline/jobs.hpp"
#include "pipeline/options.hpp"
#include "repair/built_libraries.hpp"
#include "store/cache.hpp"
#include "store/tree.hpp"
#include "symbols/debug_format.hpp"
#include "wheel/wheel.hpp"

namespace felloe::pipeline {
namespace {

using environment::Environment;

// Only what CMake found out about Python goes: without its cache it would remove the objects too.
void forget_python(const fs::path& build_folder) {
  const fs::path cache = build_folder / "CMakeCache.txt";
  if (!fs::exists(cache)) return;
  std::string kept;
  for (const std::string& line : split_lines(read_file(cache))) {
    const bool of_python = contains(to_lower(line), "python") && !line.starts_with("CMAKE_");
    if (!of_python && !line.starts_with("//")) kept += line + "\n";
  }
  write_file(cache, kept);
  remove_tree(build_folder / ".skbuild-info.json");  // else scikit-build-core starts afresh
}

// In a folder that was used before, these would put one Python's files into another's wheel.
void clear_stale_outputs(Workspace& workspace) {
  // That setuptools was here tells its build/lib from any other.
  if (!find_matches(workspace.project(), "build/bdist.*").empty())
    remove_tree(workspace.project() / "build/lib");
  for (const char* pattern : {"build/lib.*", "build/bdist.*"}) {
    for (const std::string& match : find_matches(workspace.project(), pattern)) {
      remove_tree(workspace.project() / match);
    }
  }
  const fs::path mark = workspace.folder() / "python";
  if (!fs::exists(mark) || read_file(mark) != workspace.build().python)
    forget_python(workspace.folder() / "build");
  write_file(mark, workspace.build().python);
}

Environment open_for_compiling(Workspace& workspace) {
  workspace.check_out_source();
  if (workspace.build().compile.keep_dir || workspace.build().environment.in_place)
    clear_stale_outputs(workspace);
  Environment environment = workspace.open_environment(environment::Purpose::compile);
  fs::create_directories(workspace.folder() / "output");
  environment.name_path("output", workspace.folder() / "output");
  environment.offer("FELLOE_OUTPUT", workspace.folder() / "output");
  return environment;
}

// The step's variables go on last, so that `{env:PATH}` holds the virtual environment.
void complete(Environment& environment) {
  environment.add(environment.build().compile.env);
  environment.wrap_compilers();
}

std::map<fs::path, std::string> wheels_in(const fs::path& folder) {
  std::map<fs::path, std::string> wheels;
  for (const std::string& name : find_matches(folder, "*.whl"))
    wheels[folder / name] = file_status(folder / name)->signature();
  return wheels;
}

fs::path only_wheel(Workspace& workspace, const std::map<fs::path, std::string>& earlier) {
  auto wheels = wheels_in(workspace.folder() / "output");
  if (wheels.empty()) wheels = wheels_in(workspace.project() / "dist");
  std::erase_if(wheels, [&](const auto& item) {
    return earlier.contains(item.first) && earlier.at(item.first) == item.second;
  });
  if (wheels.size() == 1) return wheels.begin()->first;
  Strings names;
  for (const auto& [path, signature] : wheels) names.push_back(path.filename());
  throw Error(names.empty() ? "the build made no wheel"
                            : "the build made more than one wheel: " + join(names, ", "),
              "it must leave exactly one in {output} or in dist");
}

void check_name(const recipe::Build& build, const std::string& file_name) {
  if (!wheel_suits(file_name, build.python))
    fail("the build made {}, which Python {} cannot install", file_name, build.python);
  const std::string version = wheel::WheelName::parse(file_name).version;
  for (const auto& [pattern, matched] : build.version_matches) {
    if (recipe::version_matches(pattern, version) != (matched == "true")) {
      throw Error(fmt::format("the version turned out to be {}, so the [[when]] for version \"{}\" "
                              "was judged wrongly",
                              version, pattern),
                  "state the version as source.version");
    }
  }
}

void keep_for_finishing(Workspace& workspace, const Environment& environment,
                        const fs::path& wheel_file, const std::vector<fs::path>& linker_folders) {
  const recipe::Build& build = workspace.build();
  const auto wheel = wheel::Wheel::open_lazily(wheel_file);
  const repair::BuildFolders folders{workspace.folder(), workspace.source(), workspace.project()};
  const repair::BuiltLibraries libraries = repair::keep_built_libraries(
      wheel, {.os = os_of(build),
              .folders = folders,
              .linker_folders = linker_folders,
              .data_sources = split_lines(workspace.spec("included data")),
              .expand = [&](const std::string& text) { return environment.expand(text); }});
  symbols::KeptDebugFiles debug_files;
  if (build.symbols.level != "none") {
    debug_files =
        symbols::debug_format(os_of(build))
            .keep_after_compiling(wheel, {.folders = folders,
                                          .libraries = libraries,
                                          .prefix = environment.request().prefix,
                                          .repository = workspace.spec("root"),
                                          .paths_are_mapped = build.environment.kind == "conda"});
  }
  engine::Result& result = workspace.result();
  result.outputs["libraries"] = compact_json(libraries);
  result.outputs["debug files"] = compact_json(debug_files);
  for (const std::string& tree : libraries.trees()) result.trees[tree] = tree;
  for (const std::string& tree : debug_files.trees()) result.trees[tree] = tree;
}

void keep_extras(Workspace& workspace, const Environment& environment) {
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
      store::add_following_links(tree, start / match,
                                 match.ends_with('/') ? match.substr(0, match.size() - 1) : match);
  }
  if (!tree.empty()) workspace.result().trees["extras"] = store::save_tree(tree);
}

}  // namespace

void note_ccache(Workspace& workspace) {
  const fs::path log = workspace.folder() / "ccache.log";
  if (!fs::exists(log)) return;
  const Strings lines = split_lines(read_file(log));
  const auto hits = std::ranges::count(lines, "direct_cache_hit") +
                    std::ranges::count(lines, "preprocessed_cache_hit");
  workspace.result().notes["ccache"] =
      fmt::format("{} {}", hits, std::ranges::count(lines, "cache_miss"));
}

void run_compile(Workspace& workspace) {
  const recipe::Build& build = workspace.build();
  Environment environment = open_for_compiling(workspace);
  Backend backend(workspace, environment);
  complete(environment);
  environment.run(build.compile.before, "build.before", workspace.project());
  if (build.compile.command.empty()) backend.install_further_requirements();
  if (!workspace.spec("prepare only").empty()) {
    if (workspace.spec("test runtime") == "oldest")
      environment::OldRuntime(workspace.provisioner(), build);
    return;
  }

  const auto earlier = wheels_in(workspace.project() / "dist");
  if (build.compile.command.empty()) backend.build_wheel(workspace.folder() / "output");
  environment.run(build.compile.command, "build.command", workspace.project());
  environment.name_path("wheel", only_wheel(workspace, earlier));
  environment.run(build.compile.after, "build.after", workspace.project());

  log_stage("keeping the wheel");
  const fs::path wheel = only_wheel(workspace, earlier);
  check_name(build, wheel.filename());
  engine::Result& result = workspace.result();
  const std::vector<fs::path> folders = workspace.observe_compiler(environment);
  for (const fs::path& folder : folders) {
    const bool outside = !is_inside(folder, workspace.folder()) &&
                         !is_inside(folder, workspace.source()) && !is_inside(folder, cache_root());
    if (outside) result.outputs["folders"] += folder.string() + "\n";
  }
  for (const std::string& input : build.compile.inputs)
    workspace.observe_path(environment.path(input));
  keep_for_finishing(workspace, environment, wheel, folders);
  keep_extras(workspace, environment);
  keep_wheel(result, wheel);
  note_ccache(workspace);
}

void run_shell(Workspace& workspace) {
  Environment environment = open_for_compiling(workspace);
  Backend backend(workspace, environment);
  complete(environment);
  if (workspace.build().compile.command.empty()) {
    try {
      backend.install_further_requirements();
    } catch (const Error& error) {
      warn(error.what());  // it may be just what the user came to look into
    }
  }
  if (!workspace.spec("prepare only").empty()) return;
  Variables variables = environment.variables();
  variables.merge(environment::passed_variables({"TERM"}));
  const Exit exit = run_interactively(environment::interactive_shell(
      workspace.spec("command"), workspace.build().id, variables, workspace.project()));
  workspace.result().outputs["code"] =
      std::to_string(exit.signal != 0 ? 128 + exit.signal : exit.code);
}

}  // namespace felloe::pipeline
