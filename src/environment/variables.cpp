#include "environment/variables.hpp"

#include <algorithm>

#include "base/hash.hpp"
#include "base/named_secrets.hpp"
#include "base/os.hpp"
#include "environment/environment.hpp"
#include "store/cache.hpp"
#include "store/sharing.hpp"
#include "toolchain/build_systems.hpp"
#include "tools/network.hpp"
#include "wrapper/job_server.hpp"
#include "wrapper/preprocessor_cache.hpp"

namespace felloe::environment {

void add_job_variables(const Request& request, Variables& variables) {
  variables["TMPDIR"] = request.work / "tmp";
  variables["FELLOE"] = "1";
  // The cache may lie inside a repository that has nothing to do with the source.
  variables["GIT_CEILING_DIRECTORIES"] = request.work;
  variables["PYTHONNOUSERSITE"] = "1";
  variables["PYTHONUNBUFFERED"] = "1";
  variables["PIP_DISABLE_PIP_VERSION_CHECK"] = "1";
  if (!request.settings.build_id.empty()) variables["FELLOE_BUILD_ID"] = request.settings.build_id;
  for (const auto& [axis, value] : request.settings.axes)
    variables["FELLOE_" + to_upper(replace_all(axis, "-", "_"))] = value;
}

void add_compile_variables(const Request& request, Variables& variables) {
  variables["FELLOE_WORK"] = request.work;
  if (!request.source_date.empty()) variables["SOURCE_DATE_EPOCH"] = request.source_date;
  variables.insert({{"TZ", "UTC"}, {"PYTHONHASHSEED", "0"}});
  variables["FELLOE_JOBS"] = std::to_string(request.cores);
  for (const char* name : {"CMAKE_BUILD_PARALLEL_LEVEL", "MAX_JOBS", "NPY_NUM_BUILD_JOBS",
                           "CARGO_BUILD_JOBS", "MESON_NUM_PROCESSES"}) {
    variables[name] = std::to_string(request.compiles);
  }
  if (!request.job_server.empty()) variables[wrapper::job_server_variable] = request.job_server;
  if (request.prefix.empty()) return;
  variables["FELLOE_PREFIX"] = request.prefix;
  toolchain::add_prefix(variables, request.prefix);
  tools::prepend_path(variables, "PATH", request.prefix / "bin");
}

void add_ccache_variables(const Request& request, Variables& variables) {
  const fs::path folder = cache_entry("ccache", "objects");
  request.provisioner.leases().hold(folder);
  variables[wrapper::preprocessed_variable] = folder.parent_path();
  variables.merge(passed_variables({"CCACHE_*"}));
  variables.insert({{"CCACHE_DIR", folder}, {"CCACHE_MAXSIZE", "20G"}});
  // This applies to ccache's own files, and not to the objects that it hands out.
  if (store::is_cache_shared()) variables.emplace("CCACHE_UMASK", "002");
  // Paths under this folder are made relative, and so are the same for every job and every user.
  variables["CCACHE_BASEDIR"] = is_inside(request.work, cache_root()) ? cache_root() : request.work;
  variables["CCACHE_STATSLOG"] = request.work / "ccache.log";
  variables["CCACHE_TEMPDIR"] = request.work / "tmp";
  const bool has_remote_storage = variable("CCACHE_REMOTE_STORAGE").has_value();
  if (request.recache || (request.afresh && !has_remote_storage)) {
    variables["CCACHE_RECACHE"] = "1";
  } else if (request.afresh) {
    variables["CCACHE_REMOTE_ONLY"] = "1";
  }
}

bool selects(const Strings& patterns, const std::string& name) {
  return std::ranges::any_of(patterns, [&](const std::string& pattern) {
    return glob_match(variable_name(pattern), name);
  });
}

void add_secrets_among(const Variables& variables, const Strings& patterns) {
  for (const auto& [name, value] : variables) {
    if (selects(patterns, name)) add_named_secret(name, value);
  }
}

std::vector<fs::path> library_folders_of(const Variables& variables) {
  std::vector<fs::path> folders = folders_in(variables, "LD_LIBRARY_PATH");
  for (const fs::path& folder : folders_in(variables, "LIBRARY_PATH")) folders.push_back(folder);
  return folders;
}

Variables variable_digests(const Request& request, const std::set<std::string>& names,
                           const Variables& variables) {
  const Variables network = tools::network_variables();
  const Strings without_effect = split_words(
      "CCACHE_* HOSTNAME TERM TMPDIR XDG_CACHE_HOME FELLOE_CACHE_DIR UV_* _ModuleTable* __LMOD_* "
      "BASH_FUNC_* APPTAINER_* SINGULARITY_*");
  Variables digests;
  for (const std::string& name : names) {
    if (network.contains(name) || glob_match_any(without_effect, name) ||
        selects(request.settings.environment.secrets, name))
      continue;
    std::string value = variables.contains(name) ? "=" + variables.at(name) : "";
    // The job's folder has a new name on each run.
    for (const std::string& work : {request.work.string(), native_spelling(request.work)})
      value = replace_all(value, work, "{work}");
    digests["variable " + name] = sha256(value).hex();
  }
  return digests;
}

}  // namespace felloe::environment
