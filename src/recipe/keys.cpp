#include "recipe/keys.hpp"

#include "base/format.hpp"

namespace felloe::recipe {
namespace {

using namespace affects;
using Keys = std::vector<Key>;

constexpr unsigned code = dependencies | compile;
constexpr unsigned commands = environment | code | finish | test;

Keys source_keys(Source& s) {
  return {
      {"source.git", &s.git, nothing,
       "Build this git URL, with its submodules, and not the recipe's own folder."},
      {"source.ref", &s.ref, nothing, "The tag, branch or commit of `source.git`."},
      {"source.folder", &s.folder, commands, "The project's folder inside the source."},
      {"source.version", &s.version, nothing,
       "The project's version for `[[when]]`, where its files do not state it.", Form::version},
      {"source.include", &s.include, nothing,
       "Globs of files to build with although git ignores them."},
      {"source.exclude", &s.exclude, nothing, "Globs of files to leave out of the copy."},
      {"source.patches", &s.patches, code | test,
       "Patch files, applied in order at the top of the source."},
      {"source.downloads", &s.downloads, code | test,
       "Files fetched into the project: `url` (a list gives mirrors), `sha256`, the path `to`, and "
       "`unpack = true` for an archive.",
       Form::text, "url! sha256! mirrors to unpack"},
  };
}

Keys environment_keys(Environment& e) {
  return {
      {"environment.kind", &e.kind, commands, "Where the tools come from.", Form::choice,
       "conda host container modules"},
      {"environment.compiler", &e.compiler, commands,
       "Such as `gcc13`. In conda, GCC 14, or the newest that the CUDA version takes.",
       Form::compiler},
      {"environment.fortran", &e.fortran, commands, "Add gfortran (conda)."},
      {"environment.packages", &e.packages, commands,
       "conda-forge packages: libraries and tools (conda)."},
      {"environment.python", &e.python, code | finish | test,
       "The interpreter, or `conda` for conda-forge's. By default it is found on PATH (host, "
       "modules, container)."},
      {"environment.toolkit", &e.toolkit, commands, "The folder of a CUDA or ROCm toolkit."},
      {"environment.cudnn", &e.cudnn, commands,
       "A cuDNN version such as `9`, from conda-forge (conda)."},
      {"environment.setup", &e.setup, commands,
       "A script file, or shell text, to source. The variables that it sets and unsets reach later "
       "commands.",
       Form::command},
      {"environment.pass", &e.pass, commands,
       "Names or globs of your variables that commands may see.", Form::variable},
      {"environment.secrets", &e.secrets, commands | scan,
       "Like `pass`, but masked in logs, left out of keys and records, and searched for in the "
       "wheel.",
       Form::variable},
      {"environment.minimum-versions", &e.minimum_versions, environment,
       "The oldest version that each named program may have.", Form::version},
      {"environment.scratch", &e.scratch, nothing,
       "Where builds run, such as `/dev/shm`. By default in the cache."},
      {"environment.modules", &e.modules, commands, "Lmod modules to load, in order (modules)."},
      {"environment.module-path", &e.module_path, commands,
       "Folders to put in front of MODULEPATH (modules)."},
      {"environment.image", &e.image, commands,
       "An image, or an alias such as `manylinux_2_28`. By default the platform's own "
       "(container)."},
      {"environment.dockerfile", &e.dockerfile, commands,
       "Build the image from this file (container)."},
      {"environment.context", &e.context, commands,
       "The Dockerfile's context folder; by default its own (container)."},
      {"environment.build-args", &e.build_args, commands,
       "Arguments for the Dockerfile (container)."},
      {"environment.engine", &e.engine, commands,
       "By default podman if it is installed (container).", Form::choice, "podman docker"},
      {"environment.engine-args", &e.engine_args, commands,
       "More arguments for the engine's `run` (container)."},
      {"environment.mounts", &e.mounts, commands,
       "`HOST:INSIDE`, with an optional `:ro` (container)."},
      {"environment.devices", &e.devices, commands,
       "Device files, or `gpu` for all GPUs (container)."},
      {"environment.shm-size", &e.shm_size, commands,
       "The size of `/dev/shm`, such as `8g` (container)."},
      {"environment.network", &e.network, commands,
       "The engine's network. With `none`, requirements are fetched first (container)."},
      {"environment.in-place", &e.in_place, commands,
       "Compile in your own tree, which is then written to."},
  };
}

Keys compile_keys(Dependencies& d, Compile& c) {
  return {
      {"dependencies.command", &d.command, dependencies,
       "Builds third-party code into `{prefix}`, once for all Pythons.", Form::command},
      {"dependencies.inputs", &d.inputs, dependencies,
       "Globs of the source files that it may read; by default all."},
      {"dependencies.env", &d.env, dependencies, "Variables for it."},
      {"dependencies.timeout", &d.timeout, nothing, "Its time limit.", Form::duration},
      {"build.type", &c.type, code | finish, "By default the backend's own, which is optimised.",
       Form::choice, "release debug relwithdebinfo minsizerel"},
      {"build.env", &c.env, compile,
       "Variables for the build. Compiler flags are added to felloe's."},
      {"build.config-settings", &c.config_settings, compile, "Settings for the PEP 517 backend."},
      {"build.requires", &c.required, compile, "More build requirements; `-r FILE` reads a file.",
       Form::requirement},
      {"build.before", &c.before, compile, "Runs first, in the project.", Form::command},
      {"build.command", &c.command, compile,
       "Runs in place of the backend, and leaves one wheel in `{output}` or `dist`.",
       Form::command},
      {"build.after", &c.after, compile, "Runs last; `{wheel}` is the unrepaired wheel.",
       Form::command},
      {"build.outputs", &c.outputs, compile,
       "Globs of further files to keep, in the project or in `{scratch}`."},
      {"build.inputs", &c.inputs, compile,
       "Files and folders outside the source whose change must cause a rebuild."},
      {"build.keep-dir", &c.keep_dir, compile,
       "Keep the variant's build folder across Pythons and runs."},
      {"build.ccache", &c.ccache, environment | code | finish, "Compile through ccache."},
      {"build.gpu-targets", &c.gpu_targets, code | finish,
       "Such as `sm_90`, `compute_90` (PTX) or `gfx90a`. The wheel must have each.",
       Form::gpu_target},
      {"build.cpu-level", &c.cpu_level, code | finish | test,
       "`x86-64-v2` to `x86-64-v4`, or `sse3`, `avx`, `avx2`, `avx512`.", Form::cpu_level},
      {"build.cxx11-abi", &c.cxx11_abi, code | finish,
       "libstdc++'s string ABI: `true` or `false`. In conda it is on, except for manylinux2014.",
       Form::cxx11_abi},
      {"build.hardening", &c.hardening, code | affects::scan,
       "Fortify, stack protector, stack-clash and control-flow protection, and full RELRO."},
      {"build.timeout", &c.timeout, nothing, "The time limit of the compile job.", Form::duration},
  };
}

Keys finish_keys(Identity& w, Repair& r) {
  return {
      {"wheel.name", &w.name, finish, "Rename the distribution.", Form::name},
      {"wheel.version", &w.version, finish, "Replace the version.", Form::version},
      {"wheel.local-version", &w.local_version, finish, "Add a local version, such as `cu129`.",
       Form::local_version},
      {"wheel.nightly", &w.nightly, finish,
       "Stamp `.devYYYYMMDD`: `true` for today in UTC, or a date.", Form::nightly},
      {"wheel.requires", &w.required, finish, "Requirements to add.", Form::requirement},
      {"wheel.replace-requires", &w.replace_required, finish,
       "`NEW` replaces the requirements of its name, and `OLD -> NEW` those named OLD.",
       Form::requirement},
      {"wheel.remove-requires", &w.remove_required, finish, "Names of requirements to drop.",
       Form::name},
      {"repair.exclude", &r.exclude, finish, "Globs of libraries to leave to the user's machine."},
      {"repair.include", &r.include, finish,
       "Libraries to bundle under their own names, and data: `SOURCE[=TARGET]`."},
      {"repair.from-wheels", &r.from_wheels, finish,
       "Distributions that supply libraries, such as `torch`."},
      {"repair.library-path", &r.library_path, finish, "More folders to bundle libraries from."},
      {"repair.site", &r.site, finish,
       "Folders whose libraries stay where they are; the platform must be `linux`."},
      {"repair.preload", &r.preload, finish,
       "Also load the libraries of `from-wheels` from `__init__.py`."},
      {"repair.ignore", &r.ignore, finish,
       "Globs of members that look like binaries but are only data."},
      {"repair.no-mangle", &r.no_mangle, finish, "Windows: DLLs to bundle under their own names."},
      {"repair.namespace-packages", &r.namespace_packages, finish,
       "Windows: packages whose `__init__.py` other distributions ship too."},
      {"repair.strip", &r.strip, finish,
       "Strip the binaries, unless the build type is for debugging."},
      {"repair.executable-stack", &r.executable_stack, finish | scan,
       "What to do with a binary that asks for one.", Form::choice, "refuse clear allow"},
  };
}

Keys gate_keys(Symbols& y, Sbom& b, Scan& s, Sign& g) {
  return {
      {"symbols.level", &y.level, code | finish,
       "How much debug information is compiled in and then split off: files and lines, or "
       "variables too.",
       Form::choice, "lines full none"},
      {"symbols.store", &y.store, nothing,
       "The debuginfod tree to add to; by default `symbols` in the output folder."},
      {"symbols.pdbs", &y.pdbs, finish,
       "Windows: globs of PDBs outside the build's folder; those inside it are found."},
      {"symbols.source-url", &y.source_url, finish,
       "Windows: where debuggers fetch sources, with `{commit}` and `{path}`. By default the git "
       "remote tells."},
      {"symbols.upload-command", &y.upload_command, nothing,
       "Windows: runs for each PDB of a wheel that passed, with `{pdb}`, `{name}` and `{key}`.",
       Form::command},
      {"sbom.enabled", &b.enabled, finish,
       "Put an SBOM and the licences of bundled libraries into the wheel."},
      {"sbom.components", &b.components, finish,
       "What no package manager knows: the glob `library`, with its `name`, `version`, `license`, "
       "`license-file` and `url`.",
       Form::text, "library! name! version license license-file url"},
      {"scan.enabled", &s.enabled, scan, "Scan the finished wheel."},
      {"scan.fail-on", &s.fail_on, scan,
       "What fails the build: a level (`error` by default, `warning`, `note`, `never`), and rules "
       "or groups of them."},
      {"scan.exclude", &s.exclude, scan,
       "Findings to accept: the globs `rule` and `path`, and a `reason`.", Form::text,
       "rule path reason!"},
      {"scan.baseline", &s.baseline, scan,
       "A file of known findings, which do not fail the build."},
      {"scan.command", &s.command, scan,
       "A scanner of your own. It is given `{wheel}` and `{sbom}`, and writes `{sarif}`.",
       Form::command},
      {"sign.key", &g.key, nothing, "Sign each wheel's provenance with this PEM file."},
      {"sign.command", &g.command, nothing,
       "Sign with this command, as for an HSM. It is given `{input}` and `{output}`.",
       Form::command},
      {"sign.public-key", &g.public_key, nothing, "Check each signature against this key."},
      {"sign.builder", &g.builder, nothing, "A URI that names who built."},
  };
}

Keys authenticode_keys(Authenticode& a) {
  return {
      {"authenticode.key", &a.key, finish,
       "Sign a Windows wheel's binaries with this key: PEM, `.pfx` or `.p12`."},
      {"authenticode.certificate", &a.certificate, finish,
       "Its certificate and chain, in PEM form."},
      {"authenticode.timestamp-url", &a.timestamp_url, finish,
       "An RFC 3161 server to countersign them."},
      {"authenticode.command", &a.command, finish,
       "Or sign all `{files}` in place with this command. Give it any secret in a variable.",
       Form::command},
      {"authenticode.files", &a.files, finish,
       "Globs of the files to sign; by default `*.pyd`, `*.dll` and `*.exe`."},
  };
}

Keys test_keys(Test& t) {
  return {
      {"test.command", &t.command, test,
       "Runs in an empty folder. By default the packages and extension modules are imported.",
       Form::command},
      {"test.before", &t.before, test, "Runs first, with the wheel installed.", Form::command},
      {"test.requires", &t.required, test, "Requirements of the test; `-r FILE` reads a file.",
       Form::requirement},
      {"test.extras", &t.extras, test, "Extras to install the wheel with.", Form::name},
      {"test.sources", &t.sources, test, "Globs of project files to copy into the test's folder."},
      {"test.data", &t.data, test,
       "Folders on this machine, each linked into the test's folder: `PATH` or `NAME=PATH`."},
      {"test.env", &t.env, test, "Variables for the test."},
      {"test.pass", &t.pass, test, "Like `environment.pass`, for the test alone.", Form::variable},
      {"test.needs", &t.needs, test,
       "Without one, the wheel is load-checked and waits in `pending/`.", Form::choice, "gpu"},
      {"test.runtime", &t.runtime, test,
       "The oldest glibc and libstdc++ of the tag (the default in conda), or those of the build's "
       "machine or container.",
       Form::choice, "oldest native"},
      {"test.timeout", &t.timeout, nothing, "The time limit of the test job.", Form::duration},
  };
}

Keys release_keys(Slurm& s, Publish& p, Ci& c) {
  return {
      {"slurm.partition", &s.partition, nothing, "The partition of all jobs."},
      {"slurm.cores", &s.cores, nothing, "The cores of a job that compiles; by default 1.",
       Form::count},
      {"slurm.memory", &s.memory, nothing, "Its memory, such as `32G`."},
      {"slurm.gpus", &s.gpus, nothing, "Its GPUs: `N` or `TYPE:N`."},
      {"slurm.test-partition", &s.test_partition, nothing,
       "The partition of tests, where it is another."},
      {"slurm.test-cores", &s.test_cores, nothing, "The cores of a test; by default 1.",
       Form::count},
      {"slurm.test-memory", &s.test_memory, nothing, "Its memory."},
      {"slurm.test-gpus", &s.test_gpus, nothing,
       "Its GPUs; by default 1 for a test that needs one."},
      {"slurm.max-jobs", &s.max_jobs, nothing, "The most jobs of yours that the queue may hold.",
       Form::count},
      {"slurm.args", &s.args, nothing, "More arguments for sbatch, such as `--account=x`."},
      {"publish.index", &p.index, nothing,
       "A folder or `s3://` address that holds a static index for each channel."},
      {"publish.channel", &p.channel, nothing,
       "The build's index there; by default its accelerator and further axes, as `cu129`."},
      {"publish.repository", &p.repository, nothing,
       "Upload with twine: an address, or a name such as `pypi`."},
      {"publish.branches", &p.branches, nothing,
       "Globs of the branches that may publish; by default all."},
      {"publish.symbols", &p.symbols, nothing,
       "A folder or `s3://` address for the debuginfod tree."},
      {"publish.symbol-branches", &p.symbol_branches, nothing,
       "Globs of the branches whose symbols go there; by default all."},
      {"publish.retention", &p.retention, nothing,
       "How long those symbols are kept, such as `90d`; by default for ever.", Form::duration},
      {"ci.runner", &c.runner, nothing, "The labels or the pool of the machines that build."},
      {"ci.gpu-runner", &c.gpu_runner, nothing, "Those of the machines for tests that need a GPU."},
      {"ci.install", &c.install, nothing, "How a CI job gets felloe.", Form::command},
      {"ci.environment", &c.environment, nothing,
       "The service's environment that guards publishing."},
  };
}

std::string describe_type(const Key& key) {
  if (key.form == Form::choice) return "`" + join(split_words(key.choices), "`, `") + "`";
  if (key.form == Form::command && key.field.index() != 0) return "commands";
  return Strings{"text", "boolean", "list", "table", "table", "list of tables"}.at(
      key.field.index());
}

std::string describe_default(const Key& key) {
  if (const auto* flag = std::get_if<bool*>(&key.field)) return **flag ? "`true`" : "`false`";
  const auto* text = std::get_if<std::string*>(&key.field);
  return text != nullptr && !(*text)->empty() ? "`" + **text + "`" : "";
}

}  // namespace

std::vector<Key> keys_of(Build& build) {
  Keys all;
  for (const Keys& keys :
       {source_keys(build.source), environment_keys(build.environment),
        compile_keys(build.dependencies, build.compile), finish_keys(build.wheel, build.repair),
        gate_keys(build.symbols, build.sbom, build.scan, build.sign),
        authenticode_keys(build.authenticode), test_keys(build.test),
        release_keys(build.slurm, build.publish, build.ci)}) {
    all.insert(all.end(), keys.begin(), keys.end());
  }
  return all;
}

std::string keys_as_markdown() {
  Build defaults;
  std::string page =
      "# Recipe keys\n\n`felloe reference keys` prints this page. [Recipes](recipe.md) explains "
      "how keys "
      "combine.\n";
  std::string_view section;
  for (const Key& key : keys_of(defaults)) {
    const auto [table, name] = *split_once(key.name, ".");
    if (table != section) {
      page += fmt::format("\n## `[{}]`\n\n| Key | Value | Default | Meaning |\n|---|---|---|---|\n",
                          table);
    }
    section = table;
    page += fmt::format("| `{}` | {} | {} | {} |\n", name, describe_type(key),
                        describe_default(key), key.help);
  }
  return page;
}

}  // namespace felloe::recipe
