#include "base/embedded.hpp"
#include "base/glob.hpp"
#include "base/interrupt.hpp"
#include "base/json.hpp"
#include "base/log.hpp"
#include "base/os.hpp"
#include "environment/gpu.hpp"
#include "environment/host.hpp"
#include "environment/mingw.hpp"
#include "environment/runtime.hpp"
#include "environment/wine.hpp"
#include "linkage/elf/policy.hpp"
#include "pipeline/inputs.hpp"
#include "pipeline/jobs.hpp"
#include "recipe/values.hpp"
#include "wheel/version.hpp"
#include "wheel/wheel.hpp"

namespace felloe::pipeline {
namespace {

using environment::Environment;

// A test runner may put a folder of the source on sys.path. Without these files Python passes over
// the source's packages there, and takes the wheel's.
void hide_source_packages(const wheel::Wheel& wheel, const std::vector<fs::path>& folders) {
  for (const wheel::Member& member : wheel.members()) {
    const Strings parts = split(wheel.location(member.name).path, "/");
    const bool starts_package = (parts.size() == 2 && parts[1] == "__init__.py") ||
                                (parts.size() == 1 && parts[0].ends_with(".py"));
    if (!starts_package || has({"test", "tests", "conftest.py"}, parts[0])) continue;
    for (const fs::path& folder : folders) {
      std::error_code absent;
      fs::remove(folder / join(parts, "/"), absent);
    }
  }
}

void fill_test_folder(Workspace& workspace, const Environment& environment,
                      const wheel::Wheel& wheel) {
  const recipe::Test& test = workspace.build().test;
  const fs::path folder = workspace.folder() / "test";
  for (const std::string& pattern : test.sources) {
    const Strings matches = find_matches(workspace.project(), pattern);
    if (matches.empty()) fail("test.sources: {} matches no file", pattern);
    for (const std::string& match : matches) {
      if (!is_inside(folder / match, folder))
        fail("test.sources: {} is outside the project", match);
      fs::create_directories((folder / match).parent_path());
      fs::copy(workspace.project() / match, folder / match,
               fs::copy_options::recursive | fs::copy_options::overwrite_existing);
    }
  }
  hide_source_packages(wheel,
                       {folder, folder / "src", workspace.project(), workspace.project() / "src"});
  for (const std::string& entry : test.data) {
    const auto [name, path] =
        data_folder(environment.expand(entry), workspace.spec("recipe folder"));
    if (!fs::exists(path)) fail("test.data: there is no {} on this machine", path);
    fs::create_directories((folder / name).parent_path());
    if (!fs::exists(folder / name)) link_or_copy(path, folder / name);
    workspace.result().observed[observed_path(path)];
  }
}

// The build's libraries must not stand in for any that the wheel lacks. A module stack is the
// machine that its wheels run on, and a Python may need its own library.
void leave_build_libraries(Environment& environment) {
  if (environment.build().environment.kind == "modules") return;
  Strings kept;
  for (const fs::path& folder :
       environment::folders_in(environment.variables(), "LD_LIBRARY_PATH")) {
    if (!find_matches(folder, "libpython3*.so*").empty() ||
        !find_matches(folder, "libcuda.so.1").empty())
      kept.push_back(folder);
  }
  environment.variables().erase("LD_LIBRARY_PATH");
  if (!kept.empty()) environment.variables()["LD_LIBRARY_PATH"] = join(kept, ":");
}

// What the machine's own compiler makes would need the machine's glibc.
tools::Venv compiling_for_old_runtime(const Environment& tests, const tools::Venv& venv) {
  recipe::Build build = tests.build();
  build.compile.ccache = false;
  build.symbols.level = "none";
  const environment::Request& request = tests.request();
  try {
    Environment compiling({build,
                           request.provisioner,
                           environment::Purpose::compile,
                           request.work,
                           request.source,
                           request.project,
                           request.recipe_folder,
                           {},
                           request.cores});
    // Nothing repairs these modules.
    for (const fs::path& folder : compiling.toolchain().library_folders)
      compiling.variables()["LDFLAGS"] += " " + shell_quote("-Wl,-rpath," + folder.string());
    return venv.compiling_with(compiling.variables(),
                               store::short_key(compiling.toolchain().wrappers.string()));
  } catch (const Error& error) {
    check_interrupt();
    log_line(fmt::format("warning: requirements with no wheel get this machine's compilers: {}",
                         error.what()));
    return venv;
  }
}

// Installs the wheel, and returns the installer's arguments for what it and the test require.
Strings install_wheel(Workspace& workspace, const Environment& environment, const tools::Venv& venv,
                      const wheel::Wheel& wheel, const Strings& platform, bool for_import_alone) {
  const recipe::Test& test = workspace.build().test;
  log_stage("installing the wheel and the test's requirements");
  if (!test.before.empty() || contains(join(test.command, " "), "pip")) venv.add_pip();
  // A cache would only fill with wheels that are installed once.
  Strings arguments = platform;
  extend(arguments, {"--no-cache", "--no-deps", wheel.path()});
  venv.install(arguments);

  arguments = platform;
  const std::string extras = test.extras.empty() ? "" : "[" + join(test.extras, ",") + "]";
  for (const std::string& extra : test.extras) {
    Strings provided = wheel.metadata().get_all("Provides-Extra");
    for (std::string& name : provided) name = wheel::normalize_name(name);
    if (!has(provided, wheel::normalize_name(extra)))
      fail("test.extras: {} has no extra \"{}\"", wheel.name().distribution, extra);
  }
  arguments.push_back(
      fmt::format("{}{}=={}", wheel.name().distribution, extras, wheel.name().version));
  for (const std::string& entry : for_import_alone ? Strings{} : test.required) {
    const std::string requirement = environment.expand(entry);
    const auto file = requirements_file(requirement);
    if (file) arguments.emplace_back("-r");
    arguments.push_back(file ? workspace.find_file(*file).string()
                        : requirement.starts_with('.')
                            ? (workspace.project() / requirement).string()
                            : requirement);
  }
  return arguments;
}

// A release with a wheel for the runtime is better than a newer one that must be compiled.
void install_requirements(const Environment& environment, const tools::Venv& venv,
                          const Strings& arguments, bool with_toolchain) {
  Strings binary = arguments;
  extend(binary, {"--only-binary", ":all:"});
  std::string output;
  if (venv.try_install(binary, &output).ok()) return log_line(trim(output));
  (with_toolchain ? compiling_for_old_runtime(environment, venv) : venv).install(arguments);
}

void run_check(Workspace& workspace, const Environment& environment, const tools::Venv& venv,
               Strings arguments, std::string_view what) {
  const fs::path script = workspace.folder() / "tmp/check_wheel.py";
  write_file(script, embedded_file("python/check_wheel.py"));
  arguments.insert(arguments.begin(), {venv.python(), "-X", "faulthandler", script});
  run_checked({arguments, environment.variables(), workspace.folder() / "test"}, what);
}

void record_runtime(Workspace& workspace, const Environment& environment, const tools::Venv& venv,
                    const std::string& distribution) {
  const fs::path file = workspace.folder() / "runtime.json";
  run_check(workspace, environment, venv, {"runtime", distribution, file},
            "starting the test's Python");
  const Json runtime = read_json(file);
  workspace.result().notes["runtime"] = compact_json(runtime);
  const std::string glibc = runtime.at("glibc").text();
  const std::string glibcxx = runtime.at("glibcxx").text();
  log_line(fmt::format("the runtime is {}", compact_json(runtime)));
  const auto policy = linkage::find_policy(workspace.output("finish", "tag"));
  if (!policy || glibc.empty()) return;
  Strings newer;
  if (wheel::Version::parse(glibc) > wheel::Version::parse(policy->libc_version().text()))
    newer.push_back("glibc " + glibc);
  if (!workspace.output("finish", "c++").empty() && !glibcxx.empty() &&
      !policy->allows_version("GLIBCXX_" + glibcxx)) {
    newer.push_back("GLIBCXX_" + glibcxx);
  }
  if (!newer.empty())
    workspace.result().warnings.push_back(fmt::format(
        "tested on {}, which is newer than {} promises", join(newer, " and "), policy->tag()));
}

}  // namespace

std::pair<std::string, fs::path> data_folder(const std::string& entry,
                                             const fs::path& recipe_folder) {
  const auto parts = split_once(entry, "=");
  const bool named = parts && !contains(parts->first, "/");
  fs::path path = (recipe_folder / (named ? parts->second : entry)).lexically_normal();
  if (!path.has_filename()) path = path.parent_path();
  return {named ? std::string(parts->first) : path.filename().string(), path};
}

void run_test(Workspace& workspace) {
  const recipe::Build& build = workspace.build();
  Variables& outputs = workspace.result().outputs;
  outputs["result"] = "pending";
  if (const Strings missing = environment::missing_cpu_features(build.compile.cpu_level);
      !missing.empty()) {
    outputs["reason"] =
        fmt::format("it needs a CPU with {}, and was not loaded", join(missing, ", "));
    return;
  }
  if (environment::uses_mingw(build) && !environment::WineRuntime::find_wine()) {
    outputs["reason"] = "it needs wine, and was not loaded";
    return;
  }
  const bool has_gpu = environment::has_gpu(build.accelerator);
  const bool waits = build.test.needs == "gpu" && !has_gpu;
  if (waits && !workspace.output("finish", "loose").empty()) {  // it comes with no stubs
    outputs["reason"] = "its test needs a GPU";
    return;
  }
  const auto wheel = wheel::Wheel::open_lazily(workspace.check_out("finish", "wheel") /
                                               workspace.output("finish", "wheel"));
  workspace.check_out_source();
  Environment environment = workspace.open_environment(environment::Purpose::test);
  environment.name_path("wheel", wheel.path());
  environment.name_path("extras", workspace.check_out("finish", "extras"));
  leave_build_libraries(environment);

  // A GPU's driver is built for the machine's own glibc.
  const bool foreign = environment.toolchain().hermetic && !environment::uses_mingw(build) &&
                       recipe::parse_platform(build.platform).architecture != host_architecture();
  std::optional<environment::OldRuntime> old;
  if (foreign || (build.test.runtime == "oldest" && (waits || build.test.needs != "gpu")))
    old.emplace(workspace.provisioner(), build);
  workspace.result().notes["runner"] = foreign                             ? "qemu"
                                       : old                               ? "oldest"
                                       : build.environment.kind == "conda" ? "host"
                                                                           : build.environment.kind;
  Strings platform = old ? Strings{"--python-platform", old->platform()} : Strings{};
  std::optional<environment::WineRuntime> wine;
  if (environment::uses_mingw(build)) {
    platform = {"--python-platform", wine.emplace(environment).platform};
    workspace.result().notes["runner"] = "wine";
  }
  const fs::path python = old ? old->base_python() : environment.python();
  workspace.observe_path(python);
  const tools::Venv venv = environment.make_venv(python, workspace.folder() / "venv");
  const Strings required = install_wheel(workspace, environment, venv, wheel, platform, waits);
  install_requirements(environment, venv, required,
                       old && !foreign && environment.toolchain().hermetic);
  if (!workspace.spec("prepare only").empty()) return;
  if (old) old->take_over(venv);
  if (wine) wine->take_over(venv, environment.variables());
  venv.activate(environment.variables());
  environment.add(build.test.env);
  const bool stubbed = !has_gpu && workspace.task().needs.at("finish").trees.contains("stubs");
  if (stubbed)
    tools::prepend_path(environment.variables(), "LD_LIBRARY_PATH",
                        workspace.check_out("finish", "stubs"));
  if (stubbed && !waits)
    workspace.result().warnings.emplace_back(
        "tested against stubs of the GPU's libraries; test.needs = \"gpu\" holds it back for a "
        "real one");

  const fs::path folder = workspace.folder() / "test";
  fs::create_directories(folder);
  if (!waits) fill_test_folder(workspace, environment, wheel);
  record_runtime(workspace, environment, venv, wheel.name().distribution);
  if (!waits) environment.run(build.test.before, "test.before", folder);
  if (waits || build.test.command.empty()) {
    log_stage("importing the packages and extension modules");
    run_check(workspace, environment, venv, {"imports", wheel.name().distribution},
              "the import check");
  }
  if (waits) {
    outputs["reason"] = "it loads, and its test needs a GPU";
    return;
  }
  environment.run(build.test.command, "test.command", folder);
  outputs["result"] = "passed";
}

}  // namespace felloe::pipeline
