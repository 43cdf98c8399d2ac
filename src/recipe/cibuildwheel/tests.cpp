// The options that test and audit a finished wheel.
#include <algorithm>

#include "base/os.hpp"
#include "recipe/choose.hpp"
#include "recipe/cibuildwheel/build_translation.hpp"
#include "wheel/name.hpp"

namespace felloe::recipe::cibuildwheel {
namespace {

// A group of PEP 735. `seen` keeps one that is included twice, or by itself, from being read again.
void add_group(const Node* groups, const std::string& name, const Node& asker, Strings& seen,
               Strings& requirements) {
  const std::string wanted = wheel::normalize_name(name);
  if (has(seen, wanted)) return;
  seen.push_back(wanted);
  for (std::size_t i = 0; groups != nullptr && i < groups->items.size(); ++i) {
    if (wheel::normalize_name(groups->items[i].key) != wanted) continue;
    for (const Node& item : groups->items[i].items) {
      if (item.is_scalar()) {
        requirements.push_back(item.text);
      } else {
        add_group(groups, item.text_at("include-group"), item, seen, requirements);
      }
    }
    return;
  }
  asker.refuse(fmt::format("[dependency-groups] of pyproject.toml has no group \"{}\"", name));
}

void add_requirements(BuildTranslation& build, const Setting& setting, const Strings& words) {
  const std::string folder = build.request.top.empty() ? "" : build.request.top + "/";
  Strings requirements;
  bool plain = true;
  for (std::size_t i = 0; i < words.size(); ++i) {
    if (has({"-r", "--requirement"}, words[i]) && i + 1 < words.size()) {
      requirements.push_back("-r " + folder + build.recipe_spelling(words[++i]));
    } else if (words[i].starts_with("-r")) {
      requirements.push_back("-r " + folder + build.recipe_spelling(trim(words[i].substr(2))));
    } else {
      plain = plain && !words[i].starts_with('-');
      requirements.push_back((words[i].starts_with('.') ? folder : "") +
                             build.recipe_spelling(words[i]));
    }
  }
  if (plain) {
    build.add_list("test.requires", requirements, setting.origin());
    return;
  }
  std::string command = build.recipe_spelling("cd {project} && python -m pip install", {"project"});
  for (const std::string& word : words) command += " " + build.recipe_spelling(native_quote(word));
  build.add_list("test.before", {command}, setting.origin());
}

void translate_audit(BuildTranslation& build) {
  const Setting audit = build.get("audit-command");
  bool runs = false;
  for (const Node& layer : audit.layers) {
    for (const Node& item : layer.as_list()) {
      if (item.text.starts_with("abi3audit ")) continue;  // the repair checks the stable ABI
      const std::string command =
          build.recipe_spelling(item.text, {"project", "package", "wheel", "abi3_wheel"});
      build.add_list("test.before",
                     {contains(item.text, "{abi3_wheel}")
                          ? fmt::format("case {{wheel}} in *-abi3*) {}\nesac", command)
                          : command},
                     item.origin);
      runs = true;
    }
  }
  if (const Setting required = build.get("audit-requires"); runs)
    add_requirements(build, required, split_words(required.joined(" ")));
}

void translate_sources(BuildTranslation& build) {
  const Setting sources = build.get("test-sources");
  Strings paths = sources.words();
  const bool outside = !build.request.top.empty() && !paths.empty();
  for (std::string& path : paths) path = build.recipe_spelling(outside ? shell_quote(path) : path);
  if (!outside) {
    build.add_list("test.sources", paths, sources.origin());
    return;
  }
  build.add_list(
      "test.before",
      {fmt::format("tar -cf {{scratch}}/sources -C {{project}}/{} {}\ntar -xf {{scratch}}/sources",
                   build.request.top, join(paths, " "))},
      sources.origin());
}

std::string export_line(const BuildTranslation& build, const Word& assignment) {
  switch (rules_of_this_host().shell) {
    case ShellDialect::posix:
      return fmt::format("export {}\n", build.recipe_spelling(assignment.raw));
    case ShellDialect::cmd:
      return fmt::format("set \"{}\"\n", build.recipe_spelling(assignment.value));
  }
  fail("there is no such shell");
}

}  // namespace

void translate_tests(BuildTranslation& build) {
  translate_audit(build);
  const Setting command = build.get("test-command");
  if (command.empty() || selector_matches(build.get("test-skip"), build.identifier.text())) return;

  const Setting environment = build.get("test-environment");
  std::string exports;
  for (const Word& word : environment.assignments()) exports += export_line(build, word);
  const Setting before = build.get("before-test");
  if (const std::string hook = translate_hook(build, before); !hook.empty())
    build.add_list("test.before", {exports + hook}, before.origin());

  const Setting required = build.get("test-requires");
  add_requirements(build, required, required.words());
  const Setting groups = build.get("test-groups");
  Strings seen;
  Strings members;
  for (const std::string& name : split_words(groups.joined(" ")))
    add_group(build.request.groups, name, groups.layers.back(), seen, members);
  add_requirements(build, groups, members);
  const Setting extras = build.get("test-extras");
  build.add_list("test.extras", split_lists({extras.joined(" ")}), extras.origin());
  translate_sources(build);
  build.add_text("test.command",
                 exports + build.recipe_spelling(trim(command.joined(" && ")),
                                                 {"project", "package", "wheel"}),
                 command.origin());
}

}  // namespace felloe::recipe::cibuildwheel
