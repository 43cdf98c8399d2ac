// cibuildwheel's hooks are written for a container that is thrown away. Outside one they are
// confined. Only where the kernel cannot do that are they read, and refused if they seem to change
// the machine.
#include <set>

#include "base/confinement.hpp"
#include "base/file.hpp"
#include "model/package_managers.hpp"
#include "recipe/cibuildwheel/build_translation.hpp"

namespace felloe::recipe::cibuildwheel {
namespace {

constexpr std::size_t most_scripts = 20;
constexpr std::uintmax_t largest_script = 200'000;

struct Change {
  std::string command;
  Strings packages;  // a guess at their names in conda-forge
};

Strings conda_names(const Words& arguments) {
  Strings names;
  for (const Word& word : arguments) {
    std::string name = word.value;
    if (!word.literal || name.starts_with('-') || has({"install", "add"}, name)) continue;
    for (const std::string suffix : {"-devel", "-dev"}) {
      if (name.ends_with(suffix)) name.resize(name.size() - suffix.size());
    }
    names.push_back(name);
  }
  return names;
}

std::optional<Change> change_by(Words command) {
  const Strings lead_ins = split_words("if then else elif do while until ! { time env exec");
  while (!command.empty() && (has(lead_ins, command[0].raw) || !assigned_name(command[0]).empty()))
    command.erase(command.begin());
  if (command.empty()) return std::nullopt;
  Strings words;
  for (const Word& word : command) words.push_back(word.raw);
  const std::string text = join(words, " ");
  const std::string program = fs::path(command[0].value).filename();
  if (is_package_manager(program))
    return Change{text, has(words, "install") || has(words, "add")
                            ? conda_names({command.begin() + 1, command.end()})
                            : Strings{}};
  // With no prefix of its own, `make install` writes to /usr/local.
  const bool installs = (has({"make", "ninja", "meson"}, program) && has(words, "install")) ||
                        (program == "cmake" && (has(words, "--install") || has(words, "install")));
  const bool writes = has(split_words("cp mv ln rm mkdir install tar unzip tee rsync"), program) ||
                      contains(text, ">");
  const bool system =
      contains(text, " /usr/") || contains(text, " /opt/") || contains(text, " /etc/");
  if (installs || (writes && system) || contains(text, " /project/") || contains(text, " /host/") ||
      has({"sudo", "ldconfig", "yum-config-manager", "manylinux-interpreters"}, program))
    return Change{text};
  return std::nullopt;
}

class Search {
 public:
  explicit Search(const Request& request) : request_(request) {}

  // Also looks into the project's shell scripts that `script` names.
  std::optional<Change> first_change(std::string_view script, const fs::path& folder) {
    for (const Words& command : simple_commands(script)) {
      if (auto change = change_by(command)) return change;
      for (std::size_t i = 0; i < command.size(); ++i) {
        const bool inline_script =
            i > 0 && command[i - 1].raw == "-c" && command[0].raw.ends_with("sh");
        auto change = inline_script ? first_change(command[i].value, folder)
                                    : in_file(command[i].value, folder);
        if (change) return change;
      }
    }
    return std::nullopt;
  }

 private:
  std::optional<Change> in_file(const std::string& word, const fs::path& folder) {
    const fs::path top = request_.project / request_.top;
    const std::string name = replace_all(replace_all(word, "{project}", top.string()), "{package}",
                                         request_.project.string());
    for (const fs::path& candidate : {top / name, folder / fs::path(name).filename()}) {
      const fs::path file = candidate.lexically_normal();
      std::error_code unreadable;
      if (!is_inside(file, top.lexically_normal()) || !fs::is_regular_file(file, unreadable) ||
          fs::file_size(file) > largest_script || seen_.size() >= most_scripts)
        continue;
      const std::string text = read_file(file);
      const std::string first_line = text.substr(0, text.find('\n'));
      const bool is_shell = has({".sh", ".bash"}, file.extension().string()) ||
                            (first_line.starts_with("#!") && contains(first_line, "sh"));
      if (!is_shell || !seen_.insert(file).second) continue;
      auto change = first_change(text, file.parent_path());
      if (change && !contains(change->command, "` in "))
        change->command += fmt::format("` in `{}", file.lexically_relative(request_.project));
      if (change) return change;
    }
    return std::nullopt;
  }

  const Request& request_;
  std::set<fs::path> seen_;
};

void refuse(BuildTranslation& build, const Setting& hook, const Change& change) {
  const std::string hint =
      change.packages.empty()
          ? "run `felloe init`, and install into {prefix} with dependencies.command"
          : fmt::format(
                "take the packages from conda-forge, under its names: CIBW_{}= felloe build --set "
                "{}",
                to_upper(replace_all(hook.name, "-", "_")),
                shell_quote(
                    fmt::format("environment.packages=[\"{}\"]", join(change.packages, "\", \""))));
  build.note(hook,
             fmt::format("`{}` needs a container, and would change this machine", change.command),
             hint + "; or build in containers, with --set environment.kind=container", true);
}

bool may_run(BuildTranslation& build, const Setting& hook, const std::string& command) {
  if (build.in_container || !build.identifier.system().hooks_change_system) return true;
  if (available_confinement() != Confinement::none) {
    build.add({Node::Kind::boolean, "true", "environment.confine", {}, hook.origin()});
    return true;
  }
  const auto change = Search(build.request).first_change(command, build.request.project);
  if (change) refuse(build, hook, *change);
  return !change;
}

}  // namespace

std::string translate_hook(BuildTranslation& build, const Setting& hook,
                           const Strings& placeholders) {
  const std::string command(trim(hook.joined(" && ")));
  if (command.empty() || !may_run(build, hook, command)) return "";
  const bool starts_elsewhere = hook.name.ends_with("test") || !build.request.top.empty();
  return (starts_elsewhere ? build.recipe_spelling("cd {project}\n", {"project"}) : "") +
         build.recipe_spelling(command, placeholders);
}

}  // namespace felloe::recipe::cibuildwheel
