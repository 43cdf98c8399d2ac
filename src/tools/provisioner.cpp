#include "tools/provisioner.hpp"

#include <algorithm>

#include "base/error.hpp"
#include "base/json.hpp"
#include "base/log.hpp"
#include "base/process.hpp"
#include "store/cache.hpp"
#include "store/sharing.hpp"
#include "tools/micromamba.hpp"
#include "tools/network.hpp"

namespace felloe::tools {
namespace {

std::string subdir_of(const CondaRequest& request) {
  return request.subdir.empty() ? conda_subdir(host_architecture()) : request.subdir;
}

bool is_for_macos(const CondaRequest& request) {
  return request.subdir.starts_with("osx-");
}

// "glibc 2.28"
std::string system_of(const CondaRequest& request) {
  return (is_for_macos(request) ? "macOS " : "glibc ") + request.oldest_system;
}

// A pin is a conda match specification that only one file can meet.
std::string pin_of(const Json& record) {
  return fmt::format("{}=={}={}[sha256={}]", record.value("name", ""), record.value("version", ""),
                     record.value("build", ""), record.value("sha256", ""));
}

// One `micromamba create` at a time in each queue.
class Creation {
 public:
  Creation(store::Leases& leases, const CondaRequest& request, const fs::path& prefix, bool offline)
      : root_(store::personal_entry("downloads", "conda-" + name_of(request.queue))),
        command_{{find_micromamba(leases, offline), "create", "--yes", "--prefix", prefix,
                  "--platform", subdir_of(request), "--no-pyc"},
                 installer_variables()},
        lock_(FileLock::acquire(entry_lock_path(root_) += ".make")) {
    leases.hold(root_);
    Variables& variables = *command_.variables;
    // The channel's URL may hold a password or a token, so it is in no argument and not in the
    // cache. In a variable it would join the user's other channels, and not replace them.
    const fs::path channels = outside_cache_.path() / "channels.yml";
    write_file(channels, compact_json({{"channels", Json::array({conda_channel()})}}), 0600);
    extend(command_.arguments, {"--override-channels", "--file", channels});
    variables["MAMBA_ROOT_PREFIX"] = root_;
    variables["CONDA_PKGS_DIRS"] = root_ / "pkgs";
    variables["XDG_CACHE_HOME"] = root_ / "cache";
    variables["MAMBA_REGISTER_ENVS"] = "false";
    // Solve for the machines of the wheel's users, not for this one.
    variables[is_for_macos(request) ? "CONDA_OVERRIDE_OSX" : "CONDA_OVERRIDE_GLIBC"] =
        request.oldest_system;
    variables["CONDA_OVERRIDE_CUDA"] = "";
    if (subdir_of(request) == "linux-64") variables["CONDA_OVERRIDE_ARCHSPEC"] = "x86_64";
    if (const auto bundle = variable("SSL_CERT_FILE")) variables.emplace("CURL_CA_BUNDLE", *bundle);
    if (offline) command_.arguments.emplace_back("--offline");
    check_conda_settings(command_.arguments.front(), variables);
  }

  Command with(const Strings& options, const Strings& specs) const {
    Command command = command_;
    extend(command.arguments, options);
    extend(command.arguments, specs);
    return command;
  }

  // micromamba does not repair its own damaged cache and would keep failing, so remove it.
  void recover_from(const std::string& failure) const {
    if (contains(failure, "json.exception") || contains(failure, "may be corrupted"))
      remove_tree(root_);
  }

 private:
  fs::path root_;
  TempDir outside_cache_;
  Command command_;
  FileLock lock_;
};

// An SBOM takes licence texts from the unpacked packages, which may be pruned before the prefix.
void keep_licences(const fs::path& prefix) {
  for (const fs::directory_entry& entry : fs::directory_iterator(prefix / "conda-meta")) {
    if (entry.path().extension() != ".json") continue;
    Json record = read_json(entry.path());
    const fs::path texts = fs::path(record.value("extracted_package_dir", "")) / "info/licenses";
    if (!texts.is_absolute() || !fs::is_directory(texts)) continue;
    const fs::path kept = prefix / "packages" / entry.path().stem();
    fs::create_directories(kept / "info");
    fs::copy(texts, kept / "info/licenses", fs::copy_options::recursive);
    record["extracted_package_dir"] = kept.string();
    write_file(entry.path(), compact_json(record));
  }
}

Strings installed_pins(const fs::path& prefix) {
  Strings pins;
  for (const fs::directory_entry& entry : fs::directory_iterator(prefix / "conda-meta")) {
    if (entry.path().extension() == ".json") pins.push_back(pin_of(read_json(entry.path())));
  }
  return pins;
}

}  // namespace

std::string request_text(const CondaRequest& request) {
  return fmt::format("conda {} {}{}: {}", subdir_of(request), system_of(request),
                     request.with_dependencies ? "" : " alone", join(request.specs, ", "));
}

Strings Provisioner::pin(const CondaRequest& request) {
  require_conda_support(request.specs);
  return pins_.get(request_text(request), [&] { return solve(request); });
}

fs::path Provisioner::prefix(const CondaRequest& request) {
  const Strings pins = pin(request);
  const std::string name =
      fmt::format("{}-{}", request.purpose, store::short_key(join(pins, "\n")));
  return leases_.ensure(cache_entry("prefixes", name),
                        [&](const fs::path& prefix) { install(request, pins, prefix); });
}

void Provisioner::check_delegation(const CondaRequest& request) {
  if (!delegating_) return;
  delegated_ = request;
  fail("{} must be installed outside the container", join(request.specs, ", "));
}

Strings Provisioner::solve(const CondaRequest& request) {
  check_delegation(request);
  log_stage("choosing versions of " + join(request.specs, ", "));
  const Creation creation(leases_, request, cache_entry("prefixes", "unused"), false);
  Strings options{"--dry-run", "--no-py-pin", "--no-pin"};
  if (!request.with_dependencies) options.emplace_back("--no-deps");
  if (pins_.sources().refresh) extend(options, {"--repodata-ttl", "0"});
  Strings json_options = options;
  json_options.emplace_back("--json");

  CapturedOutput solution;
  const Exit& exit = solution.exit;
  const auto answered = [&] {
    solution = run_captured(creation.with(json_options, request.specs));
    if (exit.ok() || contains(solution.out, "solver_problems")) return true;
    creation.recover_from(solution.out + solution.err);
    return false;
  };
  const bool reached = with_retries("reading the conda channel", answered);
  if (!exit.ok()) {
    run_logged(creation.with(options, request.specs));  // only the text form says why
    if (reached && !request.title.empty()) {
      throw Error(
          fmt::format("the conda channel has no {} for {} with {}", request.title,
                      subdir_of(request), system_of(request)),
          "choose another version, or set FELLOE_CONDA_CHANNEL to a mirror that has this one");
    }
    throw Error(
        fmt::format("cannot choose conda packages for {} on {}", join(request.specs, ", "),
                    system_of(request)),
        reached ? "check the names and versions" : "check the network, proxy and mirror settings");
  }
  Strings pins;
  const Json plan = parse_json(solution.out, "micromamba's answer");
  for (const Json& record : plan.at("actions").at("LINK")) pins.push_back(pin_of(record));
  std::ranges::sort(pins);
  return pins;
}

void Provisioner::install(const CondaRequest& request, const Strings& pins,
                          const fs::path& prefix) {
  check_delegation(request);
  log_stage("installing " + join(request.specs, ", "));
  const Creation creation(leases_, request, prefix, offline());
  std::string output;
  const auto attempt = [&] {
    remove_tree(prefix);
    output.clear();
    // With the safety checks, micromamba unpacks a package again if its cached files are damaged.
    const Strings options{"--no-deps", "--no-pin", "--safety-checks=enabled",
                          "--extra-safety-checks"};
    const Exit exit =
        run_process(creation.with(options, pins), [&](std::string_view text) { output += text; });
    if (!exit.ok() && !offline()) creation.recover_from(output);
    return exit.ok();
  };
  if (!(offline() ? attempt() : with_retries("installing conda packages", attempt))) {
    log_line(output);
    throw Error("cannot install " + join(request.specs, ", "),
                offline() ? "build once without --offline"
                          : "if the channel no longer has these files, --refresh chooses again");
  }
  has_installed_ = true;
  keep_licences(prefix);
  const Strings installed = installed_pins(prefix);
  for (const std::string& pin : pins) {
    if (!has(installed, pin)) fail("micromamba did not install {} as it is pinned", pin);
  }
}

}  // namespace felloe::tools
