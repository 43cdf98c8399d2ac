#include "recipe/keys.hpp"

#include <algorithm>
#include <iterator>

namespace felloe::recipe {
namespace {

using Keys = std::vector<Key>;

const std::vector<TableField> download_fields{
    {"url"}, {"sha256"}, {"sha512"}, {"sha1"}, {"mirrors"}, {"list"}, {"only"}, {"to"}, {"unpack"}};
const std::vector<TableField> component_fields{{"library", true}, {"name", true},   {"version"},
                                               {"license"},       {"license-file"}, {"url"}};
const std::vector<TableField> exclusion_fields{{"rule"}, {"path"}, {"reason", true}};

Keys source_keys(Source& s) {
  return {
      {"source.git", &s.git,
       "Build this git URL, with its submodules, and not the recipe's own folder."},
      {"source.ref", &s.ref, "The tag, branch or commit of `source.git`."},
      {"source.submodules", &s.submodules,
       "Globs of the submodules that the build needs; `!` in front leaves one out. Only those of "
       "`source.git` are fetched."},
      {"source.folder", &s.folder, "The project's folder inside the source."},
      {"source.version", &s.version,
       "The project's version for `[[when]]`, where its files do not state it.", Form::version},
      {"source.include", &s.include, "Globs of files to build with although git ignores them."},
      {"source.exclude", &s.exclude, "Globs of files to leave out of the copy."},
      {"source.patches", &s.changes.patches,
       "Patch files, applied in order at the top of the source."},
      {"source.downloads", TableList{&s.changes.downloads, &download_fields},
       "Files fetched into the project: `url` (a list gives mirrors); `sha256`, `sha512` or "
       "`sha1`; the path `to`; and `unpack = true` for an archive. `list` names a file of URLs and "
       "hashes, and `only` chooses among its names."},
  };
}

Keys environment_keys(Build& build) {
  Environment& e = build.environment;
  return {
      {"environment.kind", required_choice(e.kind), "Where the tools come from."},
      {"environment.compiler", typed_field(e.compiler),
       "Such as `gcc13` or `clang`. In conda, GCC 14, or the newest that the CUDA version takes."},
      {"environment.fortran", &e.fortran, "Add gfortran (conda)."},
      {"environment.rust", &e.rust,
       "Add Rust (conda). By default, where the project has Rust code."},
      {"environment.rust-version", &e.rust_version,
       "Such as `1.93`. By default the newest (conda)."},
      {"environment.packages", &e.packages, "conda-forge packages: libraries and tools (conda)."},
      {"environment.python", &e.python,
       "The interpreter, or `conda` for conda-forge's. By default it is found on PATH (host, "
       "modules, container)."},
      {"environment.toolkit", &e.toolkit, "The folder of a CUDA or ROCm toolkit."},
      {"environment.sdk", &e.sdk,
       "The folder of a macOS SDK. By default one is assembled from open parts, with no frameworks "
       "(conda)."},
      {"environment.cudnn", &e.cudnn, "A cuDNN version such as `9`, from conda-forge (conda)."},
      {"environment.setup", &e.setup,
       "A script file, or shell text, to source. The variables that it sets and unsets reach later "
       "commands.",
       Form::command},
      {"environment.pass", &e.pass, "Names or globs of your variables that commands may see.",
       Form::variable},
      {"environment.secrets", &e.secrets,
       "Like `pass`, but masked in logs, left out of keys and records, and searched for in the "
       "wheel.",
       Form::variable},
      {"environment.index", &e.index,
       "The package index for this build's requirements, in place of your usual one."},
      {"environment.extra-indexes", &e.extra_indexes,
       "Package indexes that are asked before it, such as PyTorch's for `{accelerator-tag}`."},
      {"environment.index-strategy", required_choice(e.index_strategy),
       "Take a Python package from the first index that has its name, or the best version of all "
       "indexes, as pip does."},
      {"environment.minimum-versions", &build.minimum_versions,
       "The oldest version that each named program may have.", Form::version},
      {"environment.memory-per-compile", &build.memory_per_compile,
       "The memory that one compiler may need, such as `4G`. A job starts no more than fit.",
       Form::size},
      {"environment.scratch", &build.scratch,
       "Where builds run, such as `/dev/shm`. By default in the cache."},
      {"environment.modules", &e.modules, "Lmod modules to load, in order (modules)."},
      {"environment.module-path", &e.module_path,
       "Folders to put in front of MODULEPATH (modules)."},
      {"environment.image", &e.image,
       "An image, or an alias such as `manylinux_2_28`. By default the platform's own "
       "(container)."},
      {"environment.dockerfile", &e.dockerfile, "Build the image from this file (container)."},
      {"environment.context", &e.context,
       "The Dockerfile's context folder; by default its own (container)."},
      {"environment.build-args", &e.build_args, "Arguments for the Dockerfile (container)."},
      {"environment.engine", choice(e.engine),
       "By default the first of podman, docker and bubblewrap that works (container)."},
      {"environment.before-all", &e.before_all,
       "Prepares the image, in the project and after `setup`. bubblewrap and apptainer keep the "
       "result as a layer (container).",
       Form::command},
      {"environment.engine-args", &e.engine_args,
       "More arguments for the engine's `run` (container)."},
      {"environment.mounts", &e.mounts, "`HOST:INSIDE`, with an optional `:ro` (container)."},
      {"environment.devices", &e.devices, "Device files, or `gpu` for all GPUs (container)."},
      {"environment.shm-size", &e.shm_size, "The size of `/dev/shm`, such as `8g` (container)."},
      {"environment.network", &e.network,
       "The engine's network. With `none`, requirements are fetched first (container)."},
      {"environment.in-place", &e.in_place, "Compile in your own tree, which is then written to."},
      {"environment.confine", &e.confine,
       "Keep commands from changing this machine. They get their own `/usr/local`, `/opt` and "
       "`/tmp`."},
      {"environment.system-packages", &e.system_packages,
       "For a name that a command gives to `yum`, `dnf` or `apt-get`, the conda-forge packages to "
       "add, or empty text for none (conda)."},
  };
}

Keys compile_keys(Build& build) {
  Dependencies& d = build.dependencies;
  Compile& c = build.compile;
  CodeOptions& code = build.code;
  Timeouts& timeouts = build.timeouts;
  return {
      {"dependencies.command", &d.command,
       "Builds third-party code into `{prefix}`, once for all Pythons.", Form::command},
      {"dependencies.inputs", &d.inputs,
       "Globs of the source files that it may read; by default all."},
      {"dependencies.env", &d.env, "Variables for it."},
      {"dependencies.timeout", typed_field(timeouts.dependencies), "Its time limit."},
      {"build.sdist", &build.sdist,
       "Make the sdist, build the wheels from it, and release it with them."},
      {"build.type", choice(code.type), "By default the backend's own, which is optimised."},
      {"build.env", &c.env, "Variables for the build. Compiler flags are added to felloe's."},
      {"build.config-settings", &c.config_settings, "Settings for the PEP 517 backend."},
      {"build.requires", &c.required, "More build requirements; `-r FILE` reads a file.",
       Form::requirement},
      {"build.before", &c.before, "Runs first, in the project.", Form::command},
      {"build.command", &c.command,
       "Runs in place of the backend, and leaves one wheel in `{output}` or `dist`.",
       Form::command},
      {"build.after", &c.after, "Runs last; `{wheel}` is the unrepaired wheel.", Form::command},
      {"build.cleanup", &c.cleanup,
       "Runs at the end of the compile job, also after a failure, a timeout or Ctrl-C.",
       Form::command},
      {"build.outputs", &c.outputs,
       "Globs of further files to keep, in the project or in `{scratch}`."},
      {"build.more-wheels", &c.more_wheels,
       "The names of further distributions whose wheels `build.command` leaves. They are finished, "
       "tested and published with the main wheel.",
       Form::name},
      {"build.artifacts", &c.artifacts,
       "Globs of files to release with the wheel, such as jars and library archives. They are "
       "scanned, signed and published."},
      {"build.inputs", &c.inputs,
       "Files and folders outside the source whose change must cause a rebuild."},
      {"build.keep-dir", &c.keep_dir, "Keep the variant's build folder across Pythons and runs."},
      {"build.ccache", &code.ccache, "Compile through ccache."},
      {"build.gpu-targets", &code.gpu_targets,
       "Such as `sm_90`, `compute_90` (PTX) or `gfx90a`. The wheel must have each.",
       Form::gpu_target},
      {"build.cpu-level", typed_field(code.cpu_level),
       "`x86-64-v2` to `x86-64-v4`, or `sse3`, `avx`, `avx2`, `avx512`."},
      {"build.cxx11-abi", boolean_as_text(code.cxx11_abi),
       "libstdc++'s string ABI: `true` or `false`. In conda it is on, except for manylinux2014."},
      {"build.hardening", &code.hardening,
       "Fortify, stack protector, stack-clash and control-flow protection, and full RELRO."},
      {"build.timeout", typed_field(timeouts.compile), "The time limit of the compile job."},
  };
}

Keys torch_keys(Torch& t) {
  return {
      {"torch.version", &t.version,
       "Build a PyTorch extension against this release, such as `2.9.1`, or series, such as `2.9`. "
       "The wheel then requires it, and takes its libraries from it.",
       Form::version},
      {"torch.index", &t.index,
       "The index with the torch for this accelerator, whose URL mostly ends in "
       "`{accelerator-tag}`. By default your usual one."},
  };
}

Keys finish_keys(Identity& w, Repair& r, Compile& c) {
  return {
      {"wheel.name", &w.name, "Rename the distribution.", Form::name},
      {"wheel.version", &w.version, "Replace the version.", Form::version},
      {"wheel.local-version", &w.local_version, "Add a local version, such as `cu129`.",
       Form::local_version},
      {"wheel.nightly", &w.nightly, "Stamp `.devYYYYMMDD`: `true` for today in UTC, or a date.",
       Form::nightly},
      {"wheel.build-tag", &w.build_tag, "Add a build tag, such as `1`, to the file name."},
      {"wheel.requires", &w.required, "Requirements to add.", Form::requirement},
      {"wheel.replace-requires", &w.replace_required,
       "`NEW` replaces the requirements of its name, and `OLD -> NEW` those named OLD.",
       Form::requirement},
      {"wheel.remove-requires", &w.remove_required, "Names of requirements to drop.", Form::name},
      {"repair.enabled", &r.enabled,
       "With `false`, nothing is bundled, relinked or retagged. A manylinux tag that the wheel has "
       "is still checked."},
      {"repair.exclude", &r.exclude, "Globs of libraries to leave to the user's machine."},
      {"repair.include", &r.include,
       "Libraries to bundle under their own names, and data: `SOURCE[=TARGET]`."},
      {"repair.data", &r.data,
       "Data of `environment.packages` to bundle, which their libraries then read from the wheel: "
       "`PATH[=TARGET]`, such as `share/proj`."},
      {"repair.from-wheels", &r.from_wheels,
       "Distributions that supply libraries, with all that they require. A requirement of the "
       "wheel that the build linked to counts without being named."},
      {"repair.library-path", &r.library_path, "More folders to bundle libraries from."},
      {"repair.site", &r.site,
       "Folders whose libraries stay where they are; the platform must be `linux`."},
      {"repair.preload", &r.preload,
       "Also load the libraries of `from-wheels` from `__init__.py`."},
      {"repair.ignore", &r.ignore, "Globs of members that look like binaries but are only data."},
      {"repair.no-mangle", &r.no_mangle, "Windows: DLLs to bundle under their own names."},
      {"repair.namespace-packages", &r.namespace_packages,
       "Windows: packages whose `__init__.py` other distributions ship too."},
      {"repair.strip", &r.strip, "Strip the binaries, unless the build type is for debugging."},
      {"repair.executable-stack", choice(r.executable_stack),
       "What to do with a binary that asks for one."},
      {"repair.command", &c.repair_command,
       "Runs after `build.after`, and makes one wheel in `{output}` from `{wheel}`. Its "
       "`auditwheel` is felloe. felloe's own repair follows.",
       Form::command},
  };
}

Keys symbol_keys(Build& build) {
  return {
      {"symbols.level", choice(build.code.debug_info),
       "How much debug information is compiled in and then split off: files and lines, or "
       "variables too."},
      {"symbols.store", &build.symbol_delivery.store,
       "The symbol tree to add to; by default `symbols` in the output folder."},
      {"symbols.pdbs", &build.symbols.pdbs,
       "Windows: globs of PDBs outside the build's folder; those inside it are found."},
      {"symbols.source-url", &build.symbols.source_url,
       "Windows: where debuggers fetch sources, with `{commit}` and `{path}`. By default the git "
       "remote tells."},
      {"symbols.upload-command", &build.symbol_delivery.upload_command,
       "Windows: runs for each PDB of a wheel that passed, with `{pdb}`, `{name}` and `{key}`.",
       Form::command},
  };
}

Keys gate_keys(Sbom& b, Scan& s, Sign& g) {
  return {
      {"sbom.enabled", &b.enabled,
       "Put an SBOM and the licences of bundled libraries into the wheel."},
      {"sbom.components", TableList{&b.components, &component_fields},
       "What no package manager knows: the glob `library`, with its `name`, `version`, `license`, "
       "`license-file` and `url`."},
      {"scan.enabled", &s.enabled, "Scan the finished wheel."},
      {"scan.fail-on", &s.fail_on,
       "What fails the build: a level (`error` by default, `warning`, `note`, `never`), and rules "
       "or groups of them."},
      {"scan.exclude", TableList{&s.exclude, &exclusion_fields},
       "Findings to accept: the globs `rule` and `path`, and a `reason`."},
      {"scan.baseline", &s.baseline, "A file of known findings, which do not fail the build."},
      {"scan.last-release", &s.last_release,
       "Flag what the wheel has lost since a release: `NAME` or `NAME==VERSION` on the index, or "
       "the path of a wheel or of a folder of wheels."},
      {"scan.command", &s.command,
       "A scanner of your own. It is given `{wheel}` and `{sbom}`, and writes `{sarif}`.",
       Form::command},
      {"sign.key", &g.key, "Sign each wheel's provenance with this PEM file."},
      {"sign.command", &g.command,
       "Sign with this command, as for an HSM. It is given `{input}` and `{output}`.",
       Form::command},
      {"sign.public-key", &g.public_key, "Check each signature against this key."},
      {"sign.builder", &g.builder, "A URI that names who built."},
  };
}

Keys authenticode_keys(Authenticode& a) {
  return {
      {"authenticode.key", &a.key,
       "Sign a Windows wheel's binaries with this key: PEM, `.pfx` or `.p12`."},
      {"authenticode.certificate", &a.certificate, "Its certificate and chain, in PEM form."},
      {"authenticode.timestamp-url", &a.timestamp_url, "An RFC 3161 server to countersign them."},
      {"authenticode.command", &a.command,
       "Or sign all `{files}` in place with this command. Give it any secret in a variable.",
       Form::command},
      {"authenticode.files", &a.files,
       "Globs of the files to sign; by default `*.pyd`, `*.dll` and `*.exe`."},
  };
}

Keys codesign_keys(Codesign& c) {
  return {{"codesign.command", &c.command,
           "Sign a macOS wheel's `{files}` in place with this command, as for a Developer ID. "
           "Without it they are signed ad hoc.",
           Form::command}};
}

Keys test_keys(Test& t, Duration& timeout) {
  return {
      {"test.command", &t.command, "Runs in an empty folder, after the load check.", Form::command},
      {"test.before", &t.before, "Runs first, with the wheel installed.", Form::command},
      {"test.requires", &t.required, "Requirements of the test; `-r FILE` reads a file.",
       Form::requirement},
      {"test.packages", &t.packages,
       "conda-forge packages whose programs the test needs, such as `openjdk`."},
      {"test.extras", &t.extras, "Extras to install the wheel with.", Form::name},
      {"test.sources", &t.sources, "Globs of project files to copy into the test's folder."},
      {"test.data", &t.data,
       "Folders on this machine, each linked into the test's folder: `PATH` or `NAME=PATH`."},
      {"test.may-change", &t.may_change,
       "Globs of the wheel's installed files that the test changes on purpose."},
      {"test.env", &t.env, "Variables for the test."},
      {"test.pass", &t.pass, "Like `environment.pass`, for the test alone.", Form::variable},
      {"test.needs", choice(t.needs),
       "Without one, the wheel is load-checked and waits in `pending/`."},
      {"test.runtime", choice(t.runtime),
       "The oldest glibc and libstdc++ of the tag (the default in conda), or those of the build's "
       "machine or container."},
      {"test.timeout", typed_field(timeout), "The time limit of the test job."},
  };
}

Keys main_test_keys(Build& build) {
  return {
      {"test.load-timeout", typed_field(build.timeouts.load),
       "How long the load check waits for one import."},
      {"test.stages", &build.stages,
       "Further tests by name, as `[test.stages.gpu]`. Each takes the keys from `command` to "
       "`timeout`, and inherits none of them. A wheel passes once all have passed."},
  };
}

Keys release_keys(Slurm& s, Publish& p, Ci& c) {
  return {
      {"slurm.partition", &s.partition, "The partition of all jobs."},
      {"slurm.cores", &s.cores, "The cores of a job that compiles; by default 1.", Form::count},
      {"slurm.memory", &s.memory, "Its memory, such as `32G`."},
      {"slurm.gpus", &s.gpus, "Its GPUs: `N` or `TYPE:N`."},
      {"slurm.test-partition", &s.test_partition, "The partition of tests, where it is another."},
      {"slurm.test-cores", &s.test_cores, "The cores of a test; by default 1.", Form::count},
      {"slurm.test-memory", &s.test_memory, "Its memory."},
      {"slurm.test-gpus", &s.test_gpus, "Its GPUs; by default 1 for a test that needs one."},
      {"slurm.cluster", &s.cluster, "The cluster of all jobs, at a site with several."},
      {"slurm.test-cluster", &s.test_cluster, "That of tests, where it is another."},
      {"slurm.max-jobs", &s.max_jobs, "The most jobs of yours that the queue may hold.",
       Form::count},
      {"slurm.args", &s.args, "More arguments for sbatch, such as `--account=x`."},
      {"publish.index", &p.index,
       "A folder or `s3://` URL that holds a static index for each channel."},
      {"publish.channel", &p.channel,
       "The build's index there; by default its accelerator and further axes, as `cu129`."},
      {"publish.repository", &p.repository, "Upload with twine: a URL, or a name such as `pypi`."},
      {"publish.size-limit", &p.size_limit,
       "The largest file that the repository takes, in MiB; by default 100.", Form::count},
      {"publish.artifacts", &p.artifacts,
       "A folder or `s3://` URL for `build.artifacts`; by default `artifacts` in "
       "`publish.index`."},
      {"publish.tags", &p.tags,
       "Globs of the git tags that may publish. The tag must agree with the version."},
      {"publish.branches", &p.branches,
       "Globs of the branches that may publish. With neither this nor `tags`, any build may."},
      {"publish.symbols", &p.symbols, "A folder or `s3://` URL for the symbol tree."},
      {"publish.symbol-branches", &p.symbol_branches,
       "Globs of the branches whose symbols go there; by default all."},
      {"publish.retention", &p.retention,
       "How long those symbols are kept, such as `90d`; by default for ever.", Form::duration},
      {"ci.runner", &c.runner, "The labels or the pool of the machines that build."},
      {"ci.gpu-runner", &c.gpu_runner, "Those of the machines for tests that need a GPU."},
      {"ci.test-runner", &c.test_runner,
       "Those of the machines that run the tests as bundles, without felloe. For macOS the default "
       "is the service's Mac."},
      {"ci.felloe", &c.felloe,
       "Where the pipeline gets felloe: the path of its wheel, `URL#sha256=HASH`, or "
       "`git+URL@COMMIT`."},
      {"ci.install", &c.install, "Commands that each job starts with.", Form::command},
      {"ci.steps", &c.steps,
       "Files with steps of your own, in the service's YAML, by where they go: `before-build`, "
       "`after-build`, and likewise for `test` and `publish`. `azure.after-build` is for one "
       "service."},
      {"ci.schedule", &c.schedule, "A cron line in UTC, such as `17 3 * * *`, for nightlies."},
      {"ci.timeout", &c.timeout,
       "The time limit of a CI job; by default the sum of its builds' limits.", Form::duration},
      {"ci.cache-size", &c.cache_size, "How much of the service's cache all jobs may fill.",
       Form::size},
      {"ci.aws-role", &c.aws_role,
       "GitHub Actions: the ARN of a role to assume for S3, in place of stored keys."},
      {"ci.environment", &c.environment, "The service's environment that guards publishing."},
  };
}

}  // namespace

std::vector<Key> keys_of(Build& build) {
  Keys all;
  const auto add = [&](Keys keys) { std::ranges::move(keys, std::back_inserter(all)); };
  add(source_keys(build.source));
  add(environment_keys(build));
  add(compile_keys(build));
  add(torch_keys(build.torch));
  add(finish_keys(build.wheel, build.repair, build.compile));
  add(symbol_keys(build));
  add(gate_keys(build.sbom, build.scan, build.sign));
  add(authenticode_keys(build.authenticode));
  add(codesign_keys(build.codesign));
  add(test_keys(build.test, build.timeouts.test));
  add(main_test_keys(build));
  add(release_keys(build.slurm, build.publish, build.ci));
  return all;
}

std::vector<Key> keys_of(TestStage& stage) {
  return test_keys(stage.test, stage.timeout);
}

}  // namespace felloe::recipe
