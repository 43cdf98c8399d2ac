#include <algorithm>
#include <cstdlib>
#include <fstream>

#include "base/confinement.hpp"
#include "base/console.hpp"
#include "base/error.hpp"
#include "base/file.hpp"
#include "base/process.hpp"
#include "wrapper/ccache.hpp"
#include "wrapper/crate_cache.hpp"
#include "wrapper/job_server.hpp"
#include "wrapper/rustc.hpp"

namespace felloe::wrapper {
namespace {

// cargo writes arguments that are too long for a command into a file, one a line.
Strings expanded_arguments(const Strings& words) {
  Strings arguments;
  for (auto word = words.begin() + 1; word != words.end(); ++word)
    extend(arguments,
           word->starts_with('@') ? split_lines(read_file(word->substr(1))) : Strings{*word});
  return arguments;
}

// Panic messages and debug information hold the paths of sources. The last match wins.
Strings path_flags(const Settings& settings, const fs::path& work, const CompiledCrate& crate) {
  Strings flags;
  const auto map = [&](const fs::path& folder, const std::string& below) {
    flags.push_back(
        fmt::format("--remap-path-prefix={}={}{}", folder, recorded_work_folder, below));
  };
  map(settings.cache, "/cache");
  map(work, "");
  // A downloaded crate's folder is named after the mirror, and a local one may be anywhere.
  if (!is_inside(crate.folder, work / "source"))
    map(crate.folder, fmt::format("/crates/{}-{}", crate.name, crate.version));
  return flags;
}

// The features that rustc turns on for these flags.
Strings cpu_features(const std::string& compiler, const RustcCall& call, const Strings& flags) {
  Strings command{compiler, "--print=cfg"};
  if (!call.target.empty()) command.push_back("--target=" + call.target);
  extend(command, flags);
  Strings features;
  for (const std::string& line : split_lines(capture({command}))) {
    const Strings parts = split(line, "\"");
    if (parts.size() > 1 && parts[0] == "target_feature=" && parts[1] != "crt-static")
      features.push_back(parts[1]);
  }
  return features;
}

Strings extra_cpu_features(const Settings& settings, const std::string& compiler,
                           const RustcCall& call) {
  if (!settings.portable || call.cpu_flags.empty()) return {};
  const Strings promised = cpu_features(compiler, call, settings.flags.first);
  Strings features = cpu_features(compiler, call, call.cpu_flags);
  std::erase_if(features, [&](const std::string& feature) { return has(promised, feature); });
  return features;
}

// Only a compiler in a prefix is known by its path, which is named after its pins.
bool may_cache(const Settings& settings, const fs::path& compiler) {
  return variable("CCACHE_DIR") && is_inside(compiler, settings.cache / "prefixes");
}

// Crates count among ccache's hits and misses.
void count(std::string_view outcome) {
  if (const auto log = variable("CCACHE_STATSLOG"))
    std::ofstream(*log, std::ios::app) << fmt::format("{}\n", outcome);
}

// rustc's messages are passed on as they come, so that cargo can start the crates that need only
// this one's metadata. A failure ends this process too.
std::vector<Artifact> compile(const Strings& command) {
  const Turn turn = wait_for_turn();
  std::string messages;
  const Exit exit = run_process({command}, print, [&](std::string_view text) {
    messages += text;
    say(text);
  });
  if (exit.signal != 0) fail("rustc {}", exit.describe());
  if (!exit.ok()) std::_Exit(exit.code);
  std::vector<Artifact> artifacts;
  for (const std::string& line : split_lines(messages)) {
    if (!line.starts_with("{\"")) continue;
    const Json message = parse_json(line, "rustc's message");
    if (message.contains("artifact"))
      artifacts.push_back({message.at("artifact").text(), message.at("emit").text()});
  }
  return artifacts;
}

void announce(const std::vector<Artifact>& artifacts) {
  for (const Artifact& artifact : artifacts) {
    const Json message{
        {"$message_type", "artifact"}, {"artifact", artifact.file}, {"emit", artifact.kind}};
    say(compact_json(message) + "\n");
  }
}

DepInfo dep_info_among(const std::vector<Artifact>& artifacts) {
  const auto found = std::ranges::find(artifacts, "dep-info", &Artifact::kind);
  return found != artifacts.end() ? parse_dep_info(read_file(found->file)) : DepInfo{};
}

std::vector<Artifact> compile_through(const CrateCache& cache, const Strings& command) {
  std::vector<Artifact> artifacts = may_read_caches() ? cache.restore() : std::vector<Artifact>();
  count(artifacts.empty() ? "cache_miss" : "direct_cache_hit");
  announce(artifacts);
  if (!artifacts.empty()) return artifacts;
  artifacts = compile(command);
  const DepInfo read = dep_info_among(artifacts);
  if (!read.files.empty()) cache.keep(artifacts, read);
  return artifacts;
}

}  // namespace

void run_rustc(const Settings& settings, const Strings& words) {
  if (words.empty()) fail("{}: no compiler is named", command_name);
  const RustcCall call = read_rustc_call(expanded_arguments(words));
  const Variables variables = current_variables();
  const fs::path work = variable("FELLOE_WORK").value_or("");
  Strings command{words[0]};
  if (!call.target.empty()) extend(command, settings.flags.first);
  extend(command, call.arguments);
  if (!call.announces_artifacts || work.empty() || !variables.contains("CARGO_MANIFEST_DIR"))
    become(command);

  CompiledCrate crate = describe_crate(call, variables);
  extend(command, settings.flags.last);
  extend(command, path_flags(settings, work, crate));
  const auto found = find_program(words[0]);
  const fs::path compiler = found ? fs::canonical(*found) : fs::path();
  std::vector<Artifact> artifacts;
  if (crate.is_foreign && call.is_cacheable() && may_cache(settings, compiler)) {
    command[0] = compiler;
    artifacts = compile_through({settings.cache, work, command, call, variables}, command);
  } else {
    artifacts = compile(command);
  }
  for (const std::string& file : dep_info_among(artifacts).files) {
    const fs::path input = fs::absolute(file).lexically_normal();
    if (!is_inside(input, work) && !is_inside(input, crate.folder)) crate.inputs.push_back(input);
  }
  if (crate.is_product) crate.extra_cpu_features = extra_cpu_features(settings, words[0], call);
  note_compiled_crate(work, crate);
  std::_Exit(0);
}

}  // namespace felloe::wrapper
