// The options that test and audit a finished wheel.
#include <algorithm>

#include "base/os.hpp"
#include "recipe/cibuildwheel/draft.hpp"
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
      item.is_scalar() ? requirements.push_back(item.text)
                       : add_group(groups, item.text_at("include-group"), item, seen, requirements);
    }
    return;
  }
  asker.refuse(fmt::format("[dependency-groups] of pyproject.toml has no group \"{}\"", name));
}

void add_requirements(Draft& draft, const Setting& setting, const Strings& words) {
  const std::string folder = draft.request.top.empty() ? "" : draft.request.top + "/";
  Strings requirements;
  bool plain = true;
  for (std::size_t i = 0; i < words.size(); ++i) {
    if (has({"-r", "--requirement"}, words[i]) && i + 1 < words.size()) {
      requirements.push_back("-r " + folder + draft.respelled(words[++i]));
    } else if (words[i].starts_with("-r")) {
      requirements.push_back("-r " + folder + draft.respelled(trim(words[i].substr(2))));
    } else {
      plain = plain && !words[i].starts_with('-');
      requirements.push_back((words[i].starts_with('.') ? folder : "") + draft.respelled(words[i]));
    }
  }
  if (plain) return draft.add_list("test.requires", requirements, setting.origin());
  std::string command = draft.respelled("cd {project} && python -m pip install", {"project"});
  for (const std::string& word : words) command += " " + draft.respelled(native_quote(word));
  draft.add_list("test.before", {command}, setting.origin());
}

void translate_audit(Draft& draft) {
  const Setting audit = draft.get("audit-command");
  bool runs = false;
  for (const Node& layer : audit.layers) {
    for (const Node& item : layer.is_scalar() ? std::vector{layer} : layer.items) {
      if (item.text.starts_with("abi3audit ")) continue;  // the repair checks the stable ABI
      const std::string command =
          draft.respelled(item.text, {"project", "package", "wheel", "abi3_wheel"});
      draft.add_list("test.before",
                     {contains(item.text, "{abi3_wheel}")
                          ? fmt::format("case {{wheel}} in *-abi3*) {}\nesac", command)
                          : command},
                     item.origin);
      runs = true;
    }
  }
  if (const Setting required = draft.get("audit-requires"); runs)
    add_requirements(draft, required, split_words(required.joined(" ")));
}

void translate_sources(Draft& draft) {
  const Setting sources = draft.get("test-sources");
  Strings paths = sources.words();
  const bool outside = !draft.request.top.empty() && !paths.empty();
  for (std::string& path : paths) path = draft.respelled(outside ? shell_quote(path) : path);
  if (!outside) return draft.add_list("test.sources", paths, sources.origin());
  draft.add_list(
      "test.before",
      {fmt::format("tar -cf {{scratch}}/sources -C {{project}}/{} {}\ntar -xf {{scratch}}/sources",
                   draft.request.top, join(paths, " "))},
      sources.origin());
}

}  // namespace

void translate_tests(Draft& draft) {
  translate_audit(draft);
  const Setting command = draft.get("test-command");
  if (command.empty() || selector_matches(draft.get("test-skip"), draft.identifier.text())) return;

  const Setting environment = draft.get("test-environment");
  std::string exports;
  for (const Word& word : environment.assignments()) {
    exports += on_windows ? fmt::format("set \"{}\"\n", draft.respelled(word.value))
                          : fmt::format("export {}\n", draft.respelled(word.raw));
  }
  const Setting before = draft.get("before-test");
  if (const std::string hook = safe_hook(draft, before); !hook.empty())
    draft.add_list("test.before", {exports + hook}, before.origin());

  const Setting required = draft.get("test-requires");
  add_requirements(draft, required, required.words());
  const Setting groups = draft.get("test-groups");
  Strings seen;
  Strings members;
  for (const std::string& name : split_words(groups.joined(" ")))
    add_group(draft.request.groups, name, groups.layers.back(), seen, members);
  add_requirements(draft, groups, members);
  const Setting extras = draft.get("test-extras");
  draft.add_list("test.extras", split_lists({extras.joined(" ")}), extras.origin());
  translate_sources(draft);
  draft.add_text(
      "test.command",
      exports + draft.respelled(trim(command.joined(" && ")), {"project", "package", "wheel"}),
      command.origin());
}

}  // namespace felloe::recipe::cibuildwheel
