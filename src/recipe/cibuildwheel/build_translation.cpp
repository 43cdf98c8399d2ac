#include "recipe/cibuildwheel/build_translation.hpp"

#include <algorithm>

#include "recipe/choose.hpp"
#include "recipe/placeholders.hpp"
#include "recipe/setup_script.hpp"
#include "recipe/toolchain_table.hpp"
#include "recipe/values.hpp"

namespace felloe::recipe::cibuildwheel {
namespace {

// What the option `environment` last gives that variable; empty where it gives none.
std::string assigned_value(const BuildTranslation& build, const std::string& name) {
  std::string value;
  for (const Word& word : build.get("environment").assignments()) {
    if (assigned_name(word) == name) value = word.value.substr(name.size() + 1);
  }
  return value;
}

// The policy that auditwheel is told to use, which outranks the image's. Empty where there is none.
std::string auditwheel_policy(const BuildTranslation& build) {
  const std::string family = name_of(build.identifier.family);
  std::string policy = policy_in(assigned_value(build, "AUDITWHEEL_PLAT"));
  if (!policy.starts_with(family)) policy.clear();
  const std::string command = build.get("repair-wheel-command").joined(" ");
  if (const std::size_t at = command.find("--plat"); at != std::string::npos) {
    const Strings words = split_lists({command.substr(at)}, "=");
    if (words.size() > 1 && policy_in(words[1]).starts_with(family)) policy = policy_in(words[1]);
  }
  return policy;
}

// That of cibuildwheel's default image.
std::string default_policy(const Identifier& identifier) {
  if (identifier.family == Family::musllinux) return "musllinux_1_2";
  if (identifier.architecture.arch == Arch::armv7l) return "manylinux_2_31";
  if (identifier.architecture.arch == Arch::riscv64) return "manylinux_2_39";
  return "manylinux_2_28";
}

void choose_environment(BuildTranslation& build) {
  const Identifier& identifier = build.identifier;
  if (!identifier.system().uses_containers) {
    if (build.platform.empty()) {
      build.platform =
          plain_tag(identifier.family, identifier.architecture, parse_python(identifier.python),
                    assigned_value(build, "MACOSX_DEPLOYMENT_TARGET"));
    }
    build.in_container = false;
    return;
  }
  const Setting setting =
      build.get(fmt::format("{}-{}-image", identifier.family, identifier.architecture.arch));
  const std::string image = setting.joined("");
  const bool is_alias = image == policy_in(image);
  if (!is_alias) build.in_container = true;
  std::string policy = auditwheel_policy(build);
  if (policy.empty()) policy = policy_in(image);
  if (!policy.starts_with(name_of(identifier.family))) {
    policy = default_policy(identifier);
    if (!is_alias && build.platform.empty())
      build.note(setting, fmt::format("{} names no platform, so {} is assumed", image, policy),
                 "choose another with --platform");
  }
  if (build.platform.empty())
    build.platform = fmt::format("{}_{}", policy, identifier.architecture.arch);

  // Nothing but its image builds for musl 1.1.
  if (identifier.family == Family::musllinux &&
      find_zig_target(parse_platform(build.platform).target) == nullptr)
    build.in_container = true;
  if (build.in_container) {
    build.add_text("environment.kind", "container", setting.origin());
    if (!is_alias) build.add_text("environment.image", image, setting.origin());
  }

  const Setting engine = build.get("container-engine");
  if (!build.in_container && !engine.empty()) build.ignored_options.push_back(engine.name);
  if (!build.in_container) return;
  auto fields = engine.fields();
  build.add_text("environment.engine", join(fields["name"], ""), engine.origin());
  build.add_list("environment.engine-args", fields["create-args"], engine.origin());
}

// felloe installs requirements with uv, which runs in another folder and does not read pip's
// variables. So a file of constraints gets an absolute path, and uv's own variable too.
Strings exports_of(const BuildTranslation& build, const Words& assignments) {
  Strings lines;
  for (const Word& word : assignments) {
    const std::string name = assigned_name(word);
    const std::string value = word.value.substr(name.size() + 1);
    const bool constrains = glob_match_any({"PIP_*CONSTRAINT", "UV_*CONSTRAINT"}, name);
    if (constrains && word.literal && !value.empty() && !value.starts_with('/') &&
        value.find_first_of(": ") == std::string::npos) {
      lines.push_back(fmt::format("export {}={}/{}", name,
                                  build.recipe_spelling("{project}", {"project"}),
                                  build.recipe_spelling(shell_quote(value))));
    } else {
      lines.push_back("export " + build.recipe_spelling(word.raw));
    }
    if (constrains && name.starts_with("PIP_"))
      lines.push_back(fmt::format("export UV_{}=\"${}\"", name.substr(4), name));
  }
  return lines;
}

// cmd.exe cannot read a POSIX shell's assignments, so they go into tables.
void add_variable_tables(BuildTranslation& build, const Setting& setting) {
  Node table{.origin = setting.origin()};
  table.items.push_back({.kind = Node::Kind::text, .text = "1", .key = "CIBUILDWHEEL"});
  for (const Word& word : setting.assignments()) {
    const std::string name = assigned_name(word);
    if (!word.literal) {
      build.note(setting, fmt::format("{} takes a shell to work out", name),
                 "run `felloe init`, and set it in build.env, where {env:NAME} reads a variable",
                 true);
    }
    table.items.push_back({.kind = Node::Kind::text,
                           .text = build.recipe_spelling(word.value.substr(name.size() + 1)),
                           .key = name,
                           .origin = table.origin});
  }
  for (const char* key : {"build.env", "test.env"}) {
    table.key = key;
    build.add(table);
  }
}

// With placeholders, so that the platforms of a system can share one script.
std::string identifier_ending(const Identifier& identifier) {
  if (identifier.family == Family::macosx) return identifier.platform();
  return identifier.system().uses_containers ? name_of(identifier.family) + "_{arch}"
                                             : "{platform}";
}

void add_setup_script(BuildTranslation& build, const Setting& environment) {
  const bool uses_auditwheel = build.identifier.system().uses_containers;
  Strings lines{fmt::format("export CIBUILDWHEEL=1 CIBUILDWHEEL_BUILD_IDENTIFIER={}-{}",
                            python_of_build_id, identifier_ending(build.identifier))};
  if (uses_auditwheel)
    lines.emplace_back("export AUDITWHEEL_ARCH={arch} AUDITWHEEL_PLAT={platform}");
  extend(lines, exports_of(build, environment.assignments()));
  build.add_text("environment.setup", join(lines, "\n"), environment.origin());
}

void translate_environment(BuildTranslation& build) {
  const Setting pass = build.get("environment-pass");
  build.add_list("environment.pass", split_words(pass.joined(" ")), pass.origin());
  const Setting environment = build.get("environment");
  const Setting before_all = build.get("before-all");
  const std::string command = translate_hook(build, before_all);
  switch (rules_of_this_host().shell) {
    case ShellDialect::posix:
      add_setup_script(build, environment);
      break;
    case ShellDialect::cmd:
      add_variable_tables(build, environment);
      break;
  }
  build.add_list(build.in_container ? "environment.before-all" : "build.before", {command},
                 before_all.origin());
}

void add_config_settings(BuildTranslation& build, const Strings& pairs, const std::string& origin) {
  Node table{.key = "build.config-settings", .origin = origin};
  for (const std::string& pair : pairs) {
    const std::string name = pair.substr(0, pair.find('='));
    const Node value{
        .kind = Node::Kind::text,
        .text = build.recipe_spelling(pair.substr(std::min(name.size() + 1, pair.size())),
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
  build.add(table);
}

// The NAME=VALUE pairs of one layer of `config-settings`.
Strings config_pairs(const Node& layer) {
  if (layer.kind != Node::Kind::table) return Setting{"", {layer}}.words();
  Strings pairs;
  for (const Node& item : layer.items) {
    for (const Node& value : item.as_list()) {
      if (!value.is_scalar())
        item.refuse(fmt::format("config-settings: {} must be text or a list of it", item.key),
                    "put a name with dots in quotes");
      pairs.push_back(item.key + "=" + value.text);
    }
  }
  return pairs;
}

void translate_backend(BuildTranslation& build) {
  for (const Node& layer : build.get("config-settings").layers)
    add_config_settings(build, config_pairs(layer), layer.origin);
  const Setting frontend = build.get("build-frontend");
  if (frontend.empty()) return;
  build.ignored_options.push_back(frontend.name);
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
  add_config_settings(build, pairs, frontend.origin());
  if (!lost.empty())
    build.note(
        frontend,
        fmt::format("`{}` is left out, as felloe calls the backend itself", join(lost, " ")),
        "build.requires narrows the build's requirements, and `felloe lock` pins them by hash");
}

}  // namespace

void BuildTranslation::add(Node value) {
  if (value.text.empty() && value.items.empty()) return;
  const auto known = std::ranges::find(keys, value.key, &Node::key);
  if (known == keys.end()) {
    keys.push_back(std::move(value));
    return;
  }
  for (Node& item : value.items) {
    if (value.kind == Node::Kind::table)
      std::erase_if(known->items, [&](const Node& earlier) { return earlier.key == item.key; });
    known->items.push_back(std::move(item));
  }
}

void BuildTranslation::add_text(const std::string& key, const std::string& text,
                                const std::string& origin) {
  add({Node::Kind::text, text, key, {}, origin});
}

void BuildTranslation::add_list(const std::string& key, const Strings& items,
                                const std::string& origin) {
  Node list{.kind = Node::Kind::list, .key = key, .origin = origin};
  for (const std::string& item : items) {
    if (!item.empty())
      list.items.push_back({.kind = Node::Kind::text, .text = item, .origin = origin});
  }
  add(std::move(list));
}

void BuildTranslation::note(const Setting& setting, const std::string& message,
                            const std::string& hint, bool blocks) {
  const std::string location = setting.origin().starts_with("CIBW_")
                                   ? setting.origin()
                                   : setting.origin() + ": " + setting.name;
  notes.push_back({location + ": " + message, hint, blocks});
}

std::string BuildTranslation::recipe_spelling(std::string_view text,
                                              const Strings& placeholders) const {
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
    } else if (names[0] == "package") {
      result += "{project}";
    } else if (names[0] == "dest_dir") {
      result += "{output}";
    } else if (names[0] == "ldpaths") {
      result += "{env:AUDITWHEEL_LD_LIBRARY_PATH}";
    } else if (names[0] == "abi3_wheel") {
      result += "{wheel}";
    } else {
      result += braces;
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

void translate_build(BuildTranslation& build) {
  choose_environment(build);
  translate_environment(build);
  const Setting before = build.get("before-build");
  build.add_list("build.before", {translate_hook(build, before)}, before.origin());
  translate_backend(build);
  translate_repair(build);
  translate_tests(build);
  for (const char* name : {"build-verbosity", "test-runtime"}) {
    if (!build.get(name).empty()) build.ignored_options.emplace_back(name);
  }
  if (const Setting versions = build.get("dependency-versions");
      !versions.empty() && versions.layers.back().text != "pinned")
    build.note(versions, "felloe uses none of the tools that it pins",
               "`felloe lock` pins felloe's own");
}

}  // namespace felloe::recipe::cibuildwheel
