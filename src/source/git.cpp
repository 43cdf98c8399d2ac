#include "source/git.hpp"

#include <algorithm>
#include <set>

#include "base/console.hpp"
#include "base/error.hpp"
#include "base/file.hpp"
#include "base/os.hpp"
#include "base/process.hpp"

namespace felloe::source {
namespace {

constexpr std::string_view nul("\0", 1);
constexpr const char* overlooked_list = "felloe-overlooked";

Strings records(std::string_view text) {
  Strings list = split(text, nul);
  std::erase(list, "");
  return list;
}

// The settings that decide whether a file counts as modified. Others may hold secrets.
std::string comparison_settings(const fs::path& top) {
  const std::string wanted =
      R"(^(core\.(autocrlf|eol|filemode|symlinks|ignorecase|abbrev)|filter\.lfs\..*)$)";
  std::string text;
  for (const std::string& record :
       records(ask_git(top, {"config", "-z", "--get-regexp", wanted}).value_or(""))) {
    const auto setting = split_once(record, "\n");
    if (!setting) continue;
    const Strings name = split(setting->first, ".");
    text += fmt::format("[{}]\n{} = \"{}\"\n", name[0] == "core" ? "core" : "filter \"lfs\"",
                        name.back(),
                        replace_all(replace_all(setting->second, "\\", "\\\\"), "\"", "\\\""));
  }
  return text;
}

// git passes over a folder that it cannot read, and only warns.
Strings untracked_files(const fs::path& top, const Strings& ignored) {
  Strings arguments{"ls-files", "-z", "--others", "--exclude-standard"};
  for (const std::string& pattern : ignored) arguments.push_back("--exclude=" + pattern);
  const CapturedOutput listed = run_captured(git_command(top, arguments));
  const std::string complaints = join(split_lines(trim(listed.err)), "\n  ");
  if (!listed.exit.ok()) fail("git cannot list the files of {}\n  {}", top, complaints);
  if (!complaints.empty()) {
    warn(
        fmt::format("the build sees only what git can read of {}; source.exclude leaves a folder "
                    "out\n  {}",
                    top, complaints));
  }
  return records(listed.out);
}

// `list` names a file of the .git folder, which git reads as its input.
void update_index(const fs::path& top, std::string_view options, std::string_view list) {
  Command command = git_command(top, {});
  command.arguments =
      shell_arguments(fmt::format("git update-index -z {} <\".git/{}\"", options, list));
  capture(command);
}

// Whether a refresh of the index has found no file to differ but those in `changed`. Its lines do
// not quote names, so this can only save the slower question that does.
bool names_only(const CapturedOutput& refreshed, const std::set<std::string>& changed) {
  constexpr std::string_view ending = ": needs update";
  const auto is_expected = [&](const std::string& line) {
    return line.ends_with(ending) && changed.contains(line.substr(0, line.size() - ending.size()));
  };
  return refreshed.exit.signal == 0 && refreshed.exit.code <= 1 && refreshed.err.empty() &&
         std::ranges::all_of(split_lines(refreshed.out), is_expected);
}

}  // namespace

Command git_command(const fs::path& top, const Strings& arguments) {
  Variables variables = current_variables();
  for (const char* name : {"GIT_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE"}) variables.erase(name);
  variables["GIT_OPTIONAL_LOCKS"] = "0";
  variables["GIT_TERMINAL_PROMPT"] = "0";
  Command command{{"git", "-c", "core.fsmonitor=false"}, variables, top};
  extend(command.arguments, arguments);
  return command;
}

std::optional<std::string> ask_git(const fs::path& top, const Strings& arguments) {
  auto [exit, out, talk] = run_captured(git_command(top, arguments));
  if (!exit.ok()) return std::nullopt;
  if (out.ends_with('\n')) out.pop_back();
  return out;
}

Strings list_files(const fs::path& top, const Strings& arguments) {
  Command command = git_command(top, {"ls-files", "-z"});
  extend(command.arguments, arguments);
  return records(run_captured(command).out);
}

std::optional<fs::path> find_work_tree(const fs::path& folder) {
  fs::path top = folder;
  std::error_code unreadable;
  while (!fs::exists(top / ".git", unreadable)) {
    if (top == top.parent_path()) return std::nullopt;
    top = top.parent_path();
  }
  const auto tracked = find_program("git")
                           ? ask_git(folder, {"ls-files", "--", "pyproject.toml", "setup.py",
                                              "setup.cfg", "felloe.toml"})
                           : std::nullopt;
  if (!tracked && top == folder) {
    warn(
        fmt::format("git cannot read {}, so the build sees a plain folder and no version from git; "
                    "`git status` there says why",
                    top));
  }
  if (!tracked || (tracked->empty() && top != folder)) return std::nullopt;
  return top;
}

Repository read_repository(const fs::path& top, const Strings& ignored) {
  const auto must_ask = [&](const Strings& arguments) {
    return capture(git_command(top, arguments));
  };
  Repository repository;
  repository.commit = ask_git(top, {"rev-parse", "-q", "--verify", "HEAD"}).value_or("");
  const fs::path common = fs::canonical(top / trim(must_ask({"rev-parse", "--git-common-dir"})));
  repository.objects = common / "objects";

  const std::string index = must_ask({"ls-files", "-z", "--stage"});
  repository.files = repository.untracked = untracked_files(top, ignored);
  for (const std::string& record : records(index)) {
    // A record is "MODE OBJECT STAGE", a tab and the name.
    const std::string name = record.substr(record.find('\t') + 1);
    repository.files.push_back(name);
    if (record.starts_with("160000 ")) repository.submodules[name] = split_words(record).at(1);
  }

  const auto branch = ask_git(top, {"symbolic-ref", "-q", "HEAD"});
  Variables& files = repository.git_files;
  files["HEAD"] = (branch ? "ref: " + *branch : repository.commit) + "\n";
  files["packed-refs"] =
      must_ask({"for-each-ref", "--format=%(objectname) %(refname)", "refs/tags"});
  if (branch && !repository.commit.empty()) files[*branch] = repository.commit + "\n";
  files["refs/tags/.keep"] = "";
  files["config"] =
      repository.commit.size() == 64
          ? "[core]\nrepositoryformatversion = 1\n[extensions]\nobjectformat = sha256\n"
          : "[core]\nrepositoryformatversion = 0\n";
  files["config"] += comparison_settings(top);
  files[index_list] = index;
  if (fs::exists(common / "shallow")) files["shallow"] = read_file(common / "shallow");
  return repository;
}

void revive_repository(const fs::path& top) {
  if (!find_program("git")) return;
  if (!fs::exists(top / ".git/index")) update_index(top, "--index-info", index_list);
  const CapturedOutput refreshed =
      run_captured(git_command(top, {"update-index", "--unmerged", "--refresh"}));

  // Release 0.1.0 stored no such list.
  const fs::path list = top / ".git" / changed_list;
  const Strings listed = fs::exists(list) ? records(read_file(list)) : Strings{};
  const std::set<std::string> changed(listed.begin(), listed.end());
  if (names_only(refreshed, changed)) return;
  std::string overlooked;
  for (const std::string& name : list_files(top, {"--modified"})) {
    if (!changed.contains(name)) overlooked += name + '\0';
  }
  if (overlooked.empty()) return;
  write_file(top / ".git" / overlooked_list, overlooked);
  update_index(top, "--assume-unchanged --stdin", overlooked_list);
}

bool has_plain_index(const fs::path& top) {
  return fs::exists(top / ".git/index") && !fs::exists(top / ".git" / overlooked_list);
}

}  // namespace felloe::source
