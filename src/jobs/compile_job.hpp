// Builds the project's wheel for one Python, and keeps what finishing it will need.
#pragma once

#include "jobs/dependencies_job.hpp"
#include "jobs/held_secrets.hpp"
#include "jobs/hook_state.hpp"
#include "jobs/sdist_job.hpp"
#include "jobs/workspace.hpp"
#include "repair/built_libraries.hpp"
#include "symbols/debug_format.hpp"

namespace felloe::jobs {

struct Placement;

// A wheel of `build.more-wheels`, with the same parts that the job's output has of the main one.
struct CompiledWheel {
  StoredFile wheel;
  repair::BuiltLibraries libraries;
  symbols::KeptDebugFiles debug_files;
};
FELLOE_FIELDS(CompiledWheel, wheel, libraries, debug_files)

struct CompileJob {
  static constexpr Step step = Step::compile;

  struct Spec {
    Setup setup;
    recipe::Compile build;
    // The version specifiers that chose these settings. The wheel's version must agree with them.
    std::map<std::string, bool> version_matches;
    // Data that `repair.include` takes from the build's folders, and so must be kept now.
    Strings included_data;
    bool is_torch_extension = false;  // the recipe has a [torch] table

    // Equal for the builds that could share one wheel.
    Spec without_python() const;
  };
  struct Needs {
    Json environment;  // only passed on, to name a kept folder
    std::optional<DependenciesJob::Output> dependencies;
    std::optional<SdistJob::Output> sdist;  // it then takes the place of the source

    Strings system_packages() const {
      return dependencies ? dependencies->system_packages : Strings{};
    }
  };
  struct Output {
    StoredFile wheel;
    repair::BuiltLibraries libraries;
    symbols::KeptDebugFiles debug_files;
    std::string extras;                    // the files of `build.outputs`
    std::vector<fs::path> linked_folders;  // the machine's own that the linker was given
    Strings requirements;                  // "NAME==VERSION" for each that it was built with
    std::string crates;                    // the Rust crates that were compiled; see crates.hpp
    Variables built_against;  // the version of each that was installed in the end, by its name
    HeldSecrets held_secrets;
    // The source's blobs that hold a secret of the set-up script's, which no one else knows.
    Variables source_secrets;
    std::optional<Interpreter> built_with;  // the builds that share the wheel have other Pythons
    scan::Findings findings;                // for the scan to judge
    HookState hooks;
    Strings excluded_libraries;  // by the auditwheel of `repair.command`
    std::vector<CompiledWheel> more_wheels;
    FurtherFiles further;  // the sdist and the artifacts

    // Whether that Python can install all of the wheels.
    bool suits(const Interpreter& python) const;
    Strings trees() const;
  };

  static Spec spec_of(const recipe::Build& build);
  // Only this job may work in the user's own tree, or in a folder that lasts.
  static void choose_workspace(const Spec& spec, const Needs& needs, const Placement& placement,
                               WorkspaceOptions& options);
  static Output run(const Spec& spec, const Needs& needs, const Resources& resources);
};
FELLOE_FIELDS(CompileJob::Spec, setup, build, version_matches, included_data, is_torch_extension)
FELLOE_FIELDS(CompileJob::Needs, environment, dependencies, sdist)
FELLOE_FIELDS(CompileJob::Output, wheel, libraries, debug_files, extras, linked_folders,
              requirements, crates, built_against, held_secrets, source_secrets, built_with,
              findings, hooks, excluded_libraries, more_wheels, further)

// Whether that Python can install a wheel of this name.
bool wheel_suits(const std::string& file_name, const Interpreter& python);

}  // namespace felloe::jobs
