// One cell of the matrix, with every setting decided. keys.cpp says what each setting means.
//
// A job's Spec takes these structs whole, and its key is their hash. So settings are grouped by the
// jobs whose results they can change, which is not always the table that the recipe has them in.
#pragma once

#include <vector>

#include "base/fields.hpp"
#include "base/secret.hpp"
#include "model/build_id.hpp"
#include "recipe/choices.hpp"

namespace felloe::recipe {

// A table whose keys may have several values.
using Options = std::map<std::string, Strings>;

// What is done to each copy of the source.
struct SourceChanges {
  Strings patches;
  std::vector<Options> downloads;

  bool empty() const { return patches.empty() && downloads.empty(); }
};
FELLOE_FIELDS(SourceChanges, patches, downloads)

struct Source {
  std::string git, ref, folder, version;
  Strings include, exclude;
  Strings submodules{"*"};
  SourceChanges changes;
};

struct Environment {
  EnvironmentKind kind = EnvironmentKind::conda;
  std::optional<Compiler> compiler;
  std::string python, toolkit, cudnn, sdk, setup;
  std::optional<bool> fortran;  // resolving sets it where the project enables the language
  std::optional<bool> rust;     // and this one where the project has Rust code
  std::string rust_version;
  Strings packages, pass, secrets;
  std::string index;
  Strings extra_indexes;
  IndexStrategy index_strategy = IndexStrategy::first_index;
  Strings modules, module_path;
  std::string image, dockerfile, context;
  std::optional<ContainerEngine> engine;
  std::string shm_size, network;
  Variables build_args;
  Strings mounts, engine_args, devices, before_all;
  bool in_place = false;
  bool confine = false;
  Variables system_packages;
  // No key sets this. It has the names that commands have given to yum and its kin so far.
  Strings installed;

  bool wants_conda_python() const { return python == "conda"; }
  // Whether opening it runs the recipe's commands, whose results felloe cannot foresee.
  bool runs_commands() const { return !setup.empty() || !before_all.empty(); }
};
FELLOE_FIELDS(Environment, kind, compiler, python, toolkit, cudnn, sdk, setup, fortran, rust,
              rust_version, packages, pass, secrets, index, extra_indexes, index_strategy, modules,
              module_path, image, dockerfile, context, engine, shm_size, network, build_args,
              mounts, engine_args, devices, before_all, in_place, confine, system_packages,
              installed)

// How code is generated, for the dependencies and the wheel alike.
struct CodeOptions {
  std::optional<BuildType> type;
  std::optional<CpuLevel> cpu_level;
  std::optional<bool> cxx11_abi;
  Strings gpu_targets;
  bool hardening = false;
  bool ccache = true;
  DebugInfo debug_info = DebugInfo::lines;  // symbols.level
};
FELLOE_FIELDS(CodeOptions, type, cpu_level, cxx11_abi, gpu_targets, hardening, ccache, debug_info)

struct Dependencies {
  Strings command, inputs;
  Variables env;
};
FELLOE_FIELDS(Dependencies, command, inputs, env)

struct Compile {
  bool keep_dir = false;
  Variables env;
  Options config_settings;
  Strings required, before, command, after, cleanup, outputs, inputs;
  Strings repair_command;  // it runs where the wheel was built
  Strings more_wheels, artifacts;
};
FELLOE_FIELDS(Compile, keep_dir, env, config_settings, required, before, command, after, cleanup,
              outputs, inputs, repair_command, more_wheels, artifacts)

struct Identity {
  std::string name, version, local_version, nightly, build_tag;
  Strings required, replace_required, remove_required;
};
FELLOE_FIELDS(Identity, name, version, local_version, nightly, build_tag, required,
              replace_required, remove_required)

struct Repair {
  Strings exclude, include, from_wheels, library_path, site, ignore, no_mangle, namespace_packages;
  Strings data;
  bool enabled = true;
  bool preload = false;
  bool strip = true;
  ExecutableStack executable_stack = ExecutableStack::refuse;
};
FELLOE_FIELDS(Repair, exclude, include, from_wheels, library_path, site, ignore, no_mangle,
              namespace_packages, data, enabled, preload, strip, executable_stack)

struct Symbols {
  std::string source_url;
  Strings pdbs;
};
FELLOE_FIELDS(Symbols, source_url, pdbs)

struct SymbolDelivery {
  std::string store;
  Secret upload_command;
};
FELLOE_FIELDS(SymbolDelivery, store, upload_command)

struct Sbom {
  bool enabled = true;
  std::vector<Options> components;
};
FELLOE_FIELDS(Sbom, enabled, components)

struct Scan {
  bool enabled = true;
  Strings fail_on, command;
  std::vector<Options> exclude;
  std::string baseline, last_release;
};
FELLOE_FIELDS(Scan, enabled, fail_on, command, exclude, baseline, last_release)

struct Sign {
  std::string key;
  Secret command;
  std::string public_key, builder;
};
FELLOE_FIELDS(Sign, key, command, public_key, builder)

struct Authenticode {
  std::string key, certificate, timestamp_url, command;
  Strings files;
};
FELLOE_FIELDS(Authenticode, key, certificate, timestamp_url, command, files)

struct Codesign {
  std::string command;
};
FELLOE_FIELDS(Codesign, command)

struct Test {
  Strings command, before, required, extras, sources, data, pass, may_change, packages;
  Variables env;
  std::optional<Hardware> needs;
  std::optional<TestRuntime> runtime;  // resolving always sets it

  bool needs_gpu() const { return needs == Hardware::gpu; }
};
FELLOE_FIELDS(Test, command, before, required, extras, sources, data, pass, may_change, packages,
              env, needs, runtime)

constexpr double default_test_seconds = 2 * 3600;

// A further test of the same wheel, with a job and a verdict of its own.
struct TestStage {
  Test test;
  Duration timeout{"2h", default_test_seconds};
};
using TestStages = std::map<std::string, TestStage>;

// What `felloe test --stage` calls the [test] table itself. Elsewhere its name is empty.
constexpr const char* main_stage = "main";

// torch.hpp turns this into other settings.
struct Torch {
  std::string version, index;
};

struct Timeouts {
  Duration dependencies{"6h", 6 * 3600};
  Duration compile{"6h", 6 * 3600};
  Duration test{"2h", default_test_seconds};
  Duration load{"5m", 5 * 60};
};

struct Slurm {
  std::string partition, cores, memory, gpus;
  std::string test_partition, test_cores, test_memory, test_gpus;
  std::string max_jobs, cluster, test_cluster;
  Strings args;
};

struct Publish {
  std::string index, channel, repository, symbols, retention;
  Strings branches, symbol_branches, tags;
  std::string artifacts;
  std::string size_limit;  // in MiB
};

struct Ci {
  Strings runner, gpu_runner, test_runner, install;
  std::string environment, felloe, schedule, timeout, aws_role;
  std::string cache_size = "8G";
  Options steps;
};

// A kind of machine that felloe runs on.
struct Machine {
  Os os;
  Arch arch;
};

struct Build {
  BuildId id;
  std::string folder;  // inside the output folder; mostly empty
  // Each version specifier that a `[[when]]` tried, and whether it matched.
  std::map<std::string, bool> version_matches;
  std::optional<Machine> other_machine;  // where it runs, if this machine cannot run it

  Source source;
  Environment environment;
  Variables minimum_versions;      // environment.minimum-versions
  std::string scratch;             // environment.scratch
  std::string memory_per_compile;  // environment.memory-per-compile
  CodeOptions code;
  Dependencies dependencies;
  bool sdist = false;  // build.sdist
  Compile compile;
  Torch torch;
  Identity wheel;
  Repair repair;
  Symbols symbols;
  SymbolDelivery symbol_delivery;
  Sbom sbom;
  Scan scan;
  Sign sign;
  Authenticode authenticode;
  Codesign codesign;
  Test test;
  TestStages stages;
  Timeouts timeouts;
  Slurm slurm;
  Publish publish;
  Ci ci;

  // The test of that stage, where the empty name is that of [test] itself.
  const Test& test_of(const std::string& stage) const {
    return stage.empty() ? test : stages.at(stage).test;
  }
  const Target& target() const { return id.variant.target; }
  const Accelerator& accelerator() const { return id.variant.accelerator; }
};

}  // namespace felloe::recipe
