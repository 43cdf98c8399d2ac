#include "recipe/cibuildwheel/draft.hpp"

#include <algorithm>

#include "base/os.hpp"
#include "recipe/placeholders.hpp"

namespace felloe::recipe::cibuildwheel {
namespace {

void choose_environment(Draft& draft) {
  const Identifier& identifier = draft.identifier;
  if (identifier.family == "win") {
    draft.platform = identifier.platform();
    draft.contained = false;
    return;
  }
  const Setting setting = draft.get(identifier.family + "-" + identifier.architecture + "-image");
  const std::string image = setting.joined("");
  std::string policy = policy_in(image);
  const bool is_alias = image == policy;
  draft.contained = draft.contained || !is_alias || identifier.family == "musllinux";
  if (draft.contained) {
    draft.add_text("environment.kind", "container", setting.origin());
    if (!is_alias) draft.add_text("environment.image", image, setting.origin());
  }
  // auditwheel's choice of a tag comes before the image's.
  for (const Word& word : draft.get("environment").assignments()) {
    if (assigned_name(word) == "AUDITWHEEL_PLAT" &&
        policy_in(word.value).starts_with(identifier.family))
      policy = policy_in(word.value);
  }
  const std::string command = draft.get("repair-wheel-command").joined(" ");
  if (const std::size_t at = command.find("--plat"); at != std::string::npos) {
    const Strings words = split_lists({command.substr(at)}, "=");
    if (words.size() > 1 && policy_in(words[1]).starts_with(identifier.family))
      policy = policy_in(words[1]);
  }
  if (!policy.starts_with(identifier.family)) {
    policy = identifier.family == "musllinux"       ? "musllinux_1_2"
             : identifier.architecture == "armv7l"  ? "manylinux_2_31"
             : identifier.architecture == "riscv64" ? "manylinux_2_39"
                                                    : "manylinux_2_28";
    if (!is_alias && draft.platform.empty())
      draft.note(setting, fmt::format("{} names no platform, so {} is assumed", image, policy),
                 "choose another with --platform");
  }
  if (draft.platform.empty()) draft.platform = policy + "_" + identifier.architecture;

  const Setting engine = draft.get("container-engine");
  if (!draft.contained && !engine.empty()) draft.idle.push_back(engine.name);
  if (!draft.contained) return;
  auto fields = engine.fields();
  draft.add_text("environment.engine", join(fields["name"], ""), engine.origin());
  draft.add_list("environment.engine-args", fields["create-args"], engine.origin());
}

// uv, which installs the requirements, reads none of pip's constraints, and runs elsewhere.
Strings exports_of(const Draft& draft, const Words& assignments) {
  Strings lines;
  for (const Word& word : assignments) {
    const std::string name = assigned_name(word);
    const std::string value = word.value.substr(name.size() + 1);
    const bool constrains = glob_match_any({"PIP_*CONSTRAINT", "UV_*CONSTRAINT"}, name);
    if (constrains && word.literal && !value.empty() && !value.starts_with('/') &&
        value.find_first_of(": ") == std::string::npos) {
      lines.push_back(fmt::format("export {}={}/{}", name,
                                  draft.respelled("{project}", {"project"}),
                                  draft.respelled(shell_quote(value))));
    } else {
      lines.push_back("export " + draft.respelled(word.raw));
    }
    if (constrains && name.starts_with("PIP_"))
      lines.push_back(fmt::format("export UV_{}=\"${}\"", name.substr(4), name));
  }
  return lines;
}

// cmd.exe cannot read a POSIX shell's assignments, so they go into tables.
void translate_windows_environment(Draft& draft, const Setting& setting) {
  Node table{.origin = setting.origin()};
  table.items.push_back({.kind = Node::Kind::text, .text = "1", .key = "CIBUILDWHEEL"});
  for (const Word& word : setting.assignments()) {
    const std::string name = assigned_name(word);
    if (!word.literal) {
      draft.note(setting, fmt::format("{} takes a shell to work out", name),
                 "run `felloe init`, and set it in build.env, where {env:NAME} reads a variable",
                 true);
    }
    table.items.push_back({.kind = Node::Kind::text,
                           .text = draft.respelled(word.value.substr(name.size() + 1)),
                           .key = name,
                           .origin = table.origin});
  }
  for (const char* key : {"build.env", "test.env"}) {
    table.key = key;
    draft.add(table);
  }
}

void translate_environment(Draft& draft) {
  const Setting pass = draft.get("environment-pass");
  draft.add_list("environment.pass", split_words(pass.joined(" ")), pass.origin());
  const Setting environment = draft.get("environment");
  const Setting before_all = draft.get("before-all");
  const std::string command = safe_hook(draft, before_all);
  if (on_windows) {
    translate_windows_environment(draft, environment);
  } else {
    const bool windows = draft.identifier.family == "win";
    Strings lines{fmt::format(
        "export CIBUILDWHEEL=1 CIBUILDWHEEL_BUILD_IDENTIFIER=${{FELLOE_BUILD_ID%%-*}}-{}",
        windows ? "{platform}" : draft.identifier.family + "_{arch}")};
    if (!windows) lines.emplace_back("export AUDITWHEEL_ARCH={arch} AUDITWHEEL_PLAT={platform}");
    extend(lines, exports_of(draft, environment.assignments()));
    // Each job has a container of its own, which has to be prepared anew.
    if (draft.contained && !command.empty()) lines.push_back("(\n" + command + "\n) || exit");
    draft.add_text("environment.setup", join(lines, "\n"), environment.origin());
  }
  if (!draft.contained) draft.add_list("build.before", {command}, before_all.origin());
}

void add_config_settings(Draft& draft, const Strings& pairs, const std::string& origin) {
  Node table{.key = "build.config-settings", .origin = origin};
  for (const std::string& pair : pairs) {
    const std::string name = pair.substr(0, pair.find('='));
    const Node value{.kind = Node::Kind::text,
                     .text = draft.respelled(pair.substr(std::min(name.size() + 1, pair.size())),
                                             {"project", "package"}),
                     .key = name,
                     .origin = origin};
    const auto known = std::ranges::find(table.items, name, &Node::key);
    if (known == table.items.end()) {
      table.items.push_back(value);
      continue;
    }
    if (known->is_scalar()) *known = {Node::Kind::list, "", name, {*known}, origin};
    known->items.push_back(value);
  }
  draft.add(table);
}

void translate_backend(Draft& draft) {
  for (const Node& layer : draft.get("config-settings").layers) {
    Strings pairs = layer.kind == Node::Kind::table ? Strings{} : Setting{"", {layer}}.words();
    for (const Node& item : layer.kind == Node::Kind::table ? layer.items : std::vector<Node>{}) {
      for (const Node& value : item.is_scalar() ? std::vector{item} : item.items) {
        if (!value.is_scalar() || item.kind == Node::Kind::table)
          item.refuse(fmt::format("config-settings: {} must be text or a list of it", item.key),
                      "put a name with dots in quotes");
        pairs.push_back(item.key + "=" + value.text);
      }
    }
    add_config_settings(draft, pairs, layer.origin);
  }
  const Setting frontend = draft.get("build-frontend");
  if (frontend.empty()) return;
  draft.idle.push_back(frontend.name);
  const Strings arguments = frontend.fields()["args"];
  Strings pairs;
  Strings lost;
  for (std::size_t i = 0; i < arguments.size(); ++i) {
    const std::string& word = arguments[i];
    if (has({"-C", "--config-setting", "--config-settings"}, word) && i + 1 < arguments.size()) {
      pairs.push_back(arguments[++i]);
    } else if (word.starts_with("-C") || word.starts_with("--config-setting")) {
      pairs.push_back(word.substr(word.starts_with("-C") ? 2 : word.find('=') + 1));
    } else if (!has(split_words(
                        "--wheel -w -v -vv --verbose --no-isolation -n --no-build-isolation"),
                    word)) {
      lost.push_back(word);
    }
  }
  add_config_settings(draft, pairs, frontend.origin());
  if (!lost.empty())
    draft.note(
        frontend,
        fmt::format("`{}` is left out, as felloe calls the backend itself", join(lost, " ")),
        "build.requires narrows the build's requirements, and `felloe lock` pins them by hash");
}

}  // namespace

void Draft::add(Node value) {
  if (value.text.empty() && value.items.empty()) return;
  const auto known = std::ranges::find(keys, value.key, &Node::key);
  if (known == keys.end()) return keys.push_back(std::move(value));
  for (Node& item : value.items) {
    if (value.kind == Node::Kind::table)
      std::erase_if(known->items, [&](const Node& earlier) { return earlier.key == item.key; });
    known->items.push_back(std::move(item));
  }
}

void Draft::add_text(const std::string& key, const std::string& text, const std::string& origin) {
  add({Node::Kind::text, text, key, {}, origin});
}

void Draft::add_list(const std::string& key, const Strings& items, const std::string& origin) {
  Node list{.kind = Node::Kind::list, .key = key, .origin = origin};
  for (const std::string& item : items) {
    if (!item.empty())
      list.items.push_back({.kind = Node::Kind::text, .text = item, .origin = origin});
  }
  add(std::move(list));
}

void Draft::note(const Setting& setting, const std::string& message, const std::string& hint,
                 bool blocks) {
  const std::string place = setting.origin().starts_with("CIBW_")
                                ? setting.origin()
                                : setting.origin() + ": " + setting.name;
  notes.push_back({place + ": " + message, hint, blocks});
}

std::string Draft::respelled(std::string_view text, const Strings& placeholders) const {
  std::string result;
  for (std::size_t at = 0; at < text.size(); ++at) {
    const std::size_t end =
        text[at] == '{' ? text.find_first_of("{}", at + 1) : std::string_view::npos;
    const std::string_view braces =
        end == std::string_view::npos ? "" : text.substr(at, end + 1 - at);
    const Strings names = placeholders_in(braces);
    if (names.empty() || result.ends_with('$')) {
      result += text[at];
      continue;
    }
    const bool escaped = has(placeholders, names[0]) && result.ends_with('#');
    if (escaped) result.pop_back();
    if (escaped || !has(placeholders, names[0])) {
      result += fmt::format("{{{}}}", braces);
    } else if (names[0] == "project" && !request.top.empty()) {
      result += "{project}/" + request.top;
    } else {
      result += names[0] == "package" ? "{project}" : names[0] == "abi3_wheel" ? "{wheel}" : braces;
    }
    at = end;
  }
  return result;
}

std::string policy_in(std::string_view text) {
  for (const std::string_view family : {"manylinux", "musllinux"}) {
    const std::size_t at = text.rfind(family);
    if (at == std::string_view::npos) continue;
    const std::size_t start = at + family.size();
    std::string number(text.substr(start, text.find_first_not_of("0123456789_", start) - start));
    if (number.ends_with('_')) number.pop_back();
    if (!number.empty()) return std::string(family) + number;
  }
  return "";
}

void translate_build(Draft& draft) {
  choose_environment(draft);
  translate_environment(draft);
  const Setting before = draft.get("before-build");
  draft.add_list("build.before", {safe_hook(draft, before)}, before.origin());
  translate_backend(draft);
  translate_repair(draft);
  translate_tests(draft);
  for (const char* name : {"build-verbosity", "test-runtime"}) {
    if (!draft.get(name).empty()) draft.idle.emplace_back(name);
  }
  if (const Setting versions = draft.get("dependency-versions");
      !versions.empty() && versions.layers.back().text != "pinned")
    draft.note(versions, "felloe uses none of the tools that it pins",
               "`felloe lock` pins felloe's own");
}

}  // namespace felloe::recipe::cibuildwheel
