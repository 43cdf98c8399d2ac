#include "source/fetch.hpp"

#include "base/encoding.hpp"
#include "base/error.hpp"
#include "base/file.hpp"
#include "base/log.hpp"
#include "base/os.hpp"
#include "base/process.hpp"
#include "base/url_login.hpp"
#include "source/gaps.hpp"
#include "source/git.hpp"
#include "tools/network.hpp"

namespace felloe::source {
namespace {

void add_setting(Variables& variables, const std::string& name, const std::string& value) {
  const std::uint64_t count = parse_number(variables["GIT_CONFIG_COUNT"]).value_or(0);
  variables[fmt::format("GIT_CONFIG_KEY_{}", count)] = name;
  variables[fmt::format("GIT_CONFIG_VALUE_{}", count)] = value;
  variables["GIT_CONFIG_COUNT"] = std::to_string(count + 1);
}

std::optional<UrlLogin> http_login(const std::string& url) {
  const std::vector<UrlLogin> logins = find_logins(url);
  if (logins.empty() || !logins[0].scheme.starts_with("http")) return std::nullopt;
  return logins[0];
}

std::string without_login(std::string url) {
  if (const auto login = http_login(url)) url.erase(login->at, login->login.size() + 1);
  return url;
}

// git hands a URL to its transport program as an argument. So the user and the password come from
// a credential helper, which reads them from variables and answers only for that server.
void give_login(Variables& variables, const std::string& url) {
  const auto login = http_login(url);
  if (!login) return;
  const std::string section = fmt::format("credential.{}://{}.", login->scheme, login->host);
  variables["FELLOE_GIT_USER"] = login->user();
  variables["FELLOE_GIT_PASSWORD"] = login->password();
  // An empty helper turns the user's own off. With only a user, theirs may know the password.
  if (contains(login->login, ":")) add_setting(variables, section + "helper", "");
  add_setting(variables, section + "username", login->user());
  add_setting(variables, section + "helper",
              R"(!answer() { printf 'username=%s\npassword=%s\n' )"
              R"("$FELLOE_GIT_USER" "$FELLOE_GIT_PASSWORD"; }; answer)");
}

std::string run_git_with_origin(const std::string& url, const fs::path& folder,
                                const Strings& arguments) {
  Command command = git_command(folder, arguments);
  add_setting(*command.variables, "remote.origin.url", without_login(url));
  give_login(*command.variables, url);
  CapturedOutput output;
  const auto attempt = [&] { return (output = run_captured(command)).exit.ok(); };
  const bool remote = contains(url, ":") && !url.starts_with("file:");
  if (!(remote ? tools::with_retries("git " + arguments[0], attempt) : attempt())) {
    throw Error(mask_secrets(
        fmt::format("cannot fetch {}\n  {}", url, join(split_lines(trim(output.err)), "\n  "))));
  }
  return output.out;
}

// `name` is that of the repository below `top`.
void fetch_submodules(const std::string& url, const fs::path& top, const std::string& name,
                      const Strings& choice) {
  Strings chosen;
  for (const auto& [path, commit] : read_repository(top / name, {}).submodules) {
    if (is_chosen_submodule(choice, tree_name(name, path))) chosen.push_back(path);
  }
  if (chosen.empty() || !fs::exists(top / name / ".gitmodules")) return;
  Command update = git_command(top / name, {"submodule", "-q", "update", "--init", "--"});
  extend(update.arguments, chosen);
  give_login(*update.variables, url);
  if (!tools::with_retries("fetching submodules", [&] { return run_logged(update).ok(); }))
    throw Error(mask_secrets("cannot fetch the submodules of " + url));
  for (const std::string& path : chosen) {
    if (fs::exists(top / name / path / ".git"))
      fetch_submodules(url, top, tree_name(name, path), choice);
  }
}

}  // namespace

void unpack_sdist(const fs::path& archive, const fs::path& folder) {
  fs::create_directories(folder);
  const std::string file = fs::absolute(archive);
  try {
    if (archive.extension() == ".zip" && !tar_reads_zip) {
      capture({{"unzip", "-q", file, "-d", folder}});
    } else {
      capture({{"tar", "--extract", "--no-same-owner", "--no-same-permissions", "--file", file,
                "--directory", folder}});
    }
  } catch (const Error& error) {
    throw error.within(fmt::format("{} cannot be unpacked as an sdist", archive));
  }
}

fs::path sdist_project(const fs::path& archive, const fs::path& folder) {
  std::vector<fs::path> tops;
  for (const fs::directory_entry& entry : fs::directory_iterator(folder)) {
    if (!entry.path().filename().string().starts_with('.')) tops.push_back(entry.path());
  }
  if (tops.size() != 1 || !fs::is_directory(fs::symlink_status(tops[0]))) {
    fail("{} is not an sdist: it does not hold exactly one folder", archive);
  }
  return tops[0];
}

std::string resolve_ref(const std::string& url, const std::string& ref) {
  const TempDir scratch;
  capture(git_command(scratch.path(), {"init", "-q"}));
  Variables commits;
  for (const std::string& line :
       split_lines(run_git_with_origin(url, scratch.path(), {"ls-remote", "origin"}))) {
    if (const auto fields = split_once(line, "\t"))
      commits[std::string(fields->second)] = fields->first;
  }
  const std::string full_name = ref.empty() ? "HEAD" : ref;
  for (const std::string& name :
       {"refs/tags/" + ref + "^{}", "refs/tags/" + ref, "refs/heads/" + ref, full_name}) {
    if (commits.contains(name)) return commits[name];
  }
  if (ref.size() >= 7 && is_lower_hex(ref)) return ref;
  Strings names;
  for (const auto& [name, commit] : commits) names.push_back(fs::path(name).filename());
  const auto meant = closest(ref, names);
  throw Error(mask_secrets(fmt::format("{} has no tag or branch \"{}\"", url, ref)),
              meant ? fmt::format("did you mean {}?", *meant) : "", ExitCode::usage);
}

void clone(const std::string& url, const std::string& commit, const Strings& submodules,
           const fs::path& folder) {
  fs::create_directories(folder);
  capture(git_command(folder, {"init", "-q"}));
  run_git_with_origin(url, folder,
                      {"fetch", "-q", "--no-write-fetch-head", "--tags", "origin",
                       "+refs/heads/*:refs/remotes/origin/*"});
  if (!ask_git(folder, {"cat-file", "-e", commit + "^{commit}"})) {
    run_git_with_origin(url, folder, {"fetch", "-q", "--no-write-fetch-head", "origin", commit});
  }
  capture(git_command(folder, {"checkout", "-q", "--detach", commit}));
  if (!fs::exists(folder / ".gitmodules")) return;
  // Relative submodule URLs are resolved against this one.
  capture(git_command(folder, {"config", "remote.origin.url", without_login(url)}));
  fetch_submodules(url, folder, "", submodules);
}

}  // namespace felloe::source
