// One cell of the matrix, with every setting decided. keys.cpp says what each setting means.
#pragma once

#include <vector>

#include "base/system.hpp"
#include "base/text.hpp"

namespace felloe::recipe {

// A table whose keys may have several values.
using Options = std::map<std::string, Strings>;

struct Source {
  std::string git, ref, folder, version;
  Strings include, exclude, patches;
  std::vector<Options> downloads;
};

struct Environment {
  std::string kind = "conda";
  std::string compiler, python, toolkit, cudnn, scratch, setup;
  bool fortran = false;
  Strings packages, pass, secrets;
  Variables minimum_versions;
  Strings modules, module_path;
  std::string image, dockerfile, context, engine, shm_size, network;
  Variables build_args;
  Strings mounts, engine_args, devices;
  bool in_place = false;
};

struct Dependencies {
  Strings command, inputs;
  Variables env;
  std::string timeout = "6h";
};

struct Compile {
  std::string type, cpu_level, cxx11_abi;
  Strings gpu_targets;
  bool hardening = false;
  bool ccache = true;
  bool keep_dir = false;
  Variables env;
  Options config_settings;
  Strings required, before, command, after, outputs, inputs;
  std::string timeout = "6h";
};

struct Identity {
  std::string name, version, local_version, nightly;
  Strings required, replace_required, remove_required;
};

struct Repair {
  Strings exclude, include, from_wheels, library_path, site, ignore, no_mangle, namespace_packages;
  bool preload = false;
  bool strip = true;
  std::string executable_stack = "refuse";
};

struct Symbols {
  std::string level = "lines";
  std::string store, upload_command, source_url;
  Strings pdbs;
};

struct Sbom {
  bool enabled = true;
  std::vector<Options> components;
};

struct Scan {
  bool enabled = true;
  Strings fail_on, command;
  std::vector<Options> exclude;
  std::string baseline;
};

struct Sign {
  std::string key, command, public_key, builder;
};

struct Authenticode {
  std::string key, certificate, timestamp_url, command;
  Strings files;
};

struct Test {
  Strings command, before, required, extras, sources, data, pass;
  Variables env;
  std::string needs, runtime;
  std::string timeout = "2h";
};

struct Slurm {
  std::string partition, cores, memory, gpus;
  std::string test_partition, test_cores, test_memory, test_gpus;
  std::string max_jobs;
  Strings args;
};

struct Publish {
  std::string index, channel, repository, symbols, retention;
  Strings branches, symbol_branches;
};

struct Ci {
  Strings runner, gpu_runner, install;
  std::string environment;
};

struct Build {
  std::string id;        // "cp312-manylinux_2_28_x86_64-cuda12.9"
  std::string variant;   // the id without its Python
  std::string folder;    // inside the output folder; mostly empty
  std::string python;    // "3.13t"
  std::string platform;  // never an alias
  std::string accelerator = "cpu";
  Variables axes;
  // Each version specifier that a `[[when]]` tried, and "true" or "false".
  Variables version_matches;

  Source source;
  Environment environment;
  Dependencies dependencies;
  Compile compile;
  Identity wheel;
  Repair repair;
  Symbols symbols;
  Sbom sbom;
  Scan scan;
  Sign sign;
  Authenticode authenticode;
  Test test;
  Slurm slurm;
  Publish publish;
  Ci ci;
};

}  // namespace felloe::recipe
