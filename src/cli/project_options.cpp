#include "cli/project_options.hpp"

#include "base/log.hpp"
#include "base/process.hpp"

namespace felloe::cli {

std::vector<Option> project_options(run::ProjectOptions& target, const std::vector<Option>& more) {
  std::vector<Option> options{
      {"SOURCE", &target.source, "",
       "A folder, an sdist or git+URL@REF; by default the current folder"},
      {"--python", &target.selection.pythons, "3.12,3.13",
       "These Pythons, in place of the recipe's"},
      {"--platform", &target.selection.platforms, "TAG",
       "These platforms, in place of the recipe's"},
      {"--only", &target.selection.only, "GLOB", "Only the builds whose id matches"},
      {"--skip", &target.selection.skip, "GLOB", "Not the builds whose id matches"},
      {"--config", &target.config, "FILE", "The recipe"},
      {"--set", &target.settings, "KEY=VALUE", "Override a key of the recipe"},
      {"--offline", &target.offline, "", "Use only what the cache holds"}};
  options.insert(options.end(), more.begin(), more.end());
  return options;
}

Option jobs_option(std::optional<unsigned>& target) {
  return {"-j,--jobs", &target, "N", "The cores that all jobs share; by default all"};
}

Option store_option(std::string& target) {
  return {"--store", &target,       "LOCATION", "The shared store: a folder or s3://BUCKET/PREFIX",
          false,     "FELLOE_STORE"};
}

unsigned core_budget(const std::optional<unsigned>& jobs) {
  if (jobs == 0U) throw Error("-j must be at least 1", "", ExitCode::usage);
  return jobs.value_or(available_cores());
}

std::string build_command(const run::ProjectOptions& options) {
  Command command{{"felloe", "build", options.source}};
  const auto add = [&](const std::string& flag, const Strings& values) {
    for (const std::string& value : values) extend(command.arguments, {flag, value});
  };
  if (options.config) add("--config", {*options.config});
  add("--python", options.selection.pythons);
  add("--platform", options.selection.platforms);
  // A command that signs or uploads may hold a PIN, and so may a table that is set as a whole.
  const Strings private_keys = split_words(
      "sign sign.command authenticode authenticode.command symbols symbols.upload-command");
  for (const std::string& setting : options.settings) {
    const std::string key(trim(setting.substr(0, setting.find('='))));
    add("--set", {has(private_keys, key) ? key + "=***" : setting});
  }
  return mask_secrets(command.display());
}

}  // namespace felloe::cli
