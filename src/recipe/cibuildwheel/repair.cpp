// felloe repairs by itself, so where the repair command only calls auditwheel, delvewheel or
// delocate, their flags become keys. Any other command is the project's own, and runs.
#include <algorithm>

#include "recipe/cibuildwheel/build_translation.hpp"

namespace felloe::recipe::cibuildwheel {
namespace {

struct Flag {
  std::string key;  // empty where there is nothing to set
  bool takes_value = true;
};

const std::map<std::string, Flag> flags{{"--exclude", {"repair.exclude"}},
                                        {"-e", {"repair.exclude"}},
                                        {"--require-archs", {}},
                                        {"--require-target-macos-version", {}},
                                        {"--sanitize-rpaths", {"", false}},
                                        {"-k", {"", false}},
                                        {"--check-archs", {"", false}},
                                        {"--no-dll", {"repair.exclude"}},
                                        {"--include", {"repair.include"}},
                                        {"--add-dll", {"repair.include"}},
                                        {"--ldpaths", {"repair.library-path"}},
                                        {"--add-path", {"repair.library-path"}},
                                        {"--no-mangle", {"repair.no-mangle"}},
                                        {"--namespace-pkg", {"repair.namespace-packages"}},
                                        {"--plat", {}},
                                        {"-w", {}},
                                        {"--wheel-dir", {}},
                                        {"--patcher", {}},
                                        {"--strip", {"", false}},
                                        {"--analyze-existing", {"", false}},
                                        {"-v", {"", false}},
                                        {"-vv", {"", false}}};

// `$NAME` and `${NAME}` become `{env:NAME}`.
std::string with_variables(std::string text) {
  for (std::size_t at = text.find('$'); at != std::string::npos; at = text.find('$', at + 1)) {
    const std::size_t braces = text.substr(at).starts_with("${") ? 1 : 0;
    const std::size_t start = at + 1 + braces;
    const std::size_t end =
        std::min(text.find_first_not_of(
                     "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_", start),
                 text.size());
    if (end > start)
      text.replace(at, end + braces - at, "{env:" + text.substr(start, end - start) + "}");
  }
  return text;
}

void add_values(BuildTranslation& build, const Setting& setting, const std::string& key,
                const std::string& text) {
  const bool folders = key == "repair.library-path";
  Strings parts{text};
  if (build.identifier.system().repair_takes_lists) {
    parts = split(text, ";");
  } else if (folders) {
    parts = split(text, ":");
  }
  for (const std::string& part : parts) {
    std::string value = with_variables(build.recipe_spelling(part, {"project", "package"}));
    if (value.empty() || glob_match("{env:*LD_*LIBRARY_PATH}", value)) continue;
    if (folders && value.find_first_of("/{") != 0 && !contains(value, ":"))
      value = build.recipe_spelling("{project}/", {"project"}) + value;
    if (contains(value, "$")) {
      build.note(setting, fmt::format("{} takes a shell to work out", part),
                 fmt::format("run `felloe init`, and set {}", key), true);
    } else {
      build.add_list(key, {value}, setting.origin());
    }
  }
}

void translate_flags(BuildTranslation& build, const Setting& setting, const Strings& words) {
  for (std::size_t i = 0; i < words.size(); ++i) {
    const std::string name = words[i].substr(0, words[i].find('='));
    const auto flag = flags.find(name);
    if (flag == flags.end() && name.starts_with('-'))
      build.note(setting, fmt::format("{} is left out", name),
                 "the keys of [repair] are in `felloe reference keys`");
    if (flag == flags.end() || !flag->second.takes_value) continue;
    std::string value;
    if (name != words[i]) {
      value = words[i].substr(name.size() + 1);
    } else if (i + 1 < words.size()) {
      value = words[++i];
    }
    if (!flag->second.key.empty()) add_values(build, setting, flag->second.key, value);
  }
}

// Whether it only prints, copies the wheel, or checks what felloe checks.
bool can_be_dropped(const Strings& words) {
  const auto redirects = [](const std::string& word) { return contains(word, ">"); };
  if (std::ranges::any_of(words, redirects)) return false;
  return has({"auditwheel", "delvewheel", "delocate-wheel", "delocate-listdeps", "abi3audit",
              "twine", "echo", "ls", "set"},
             words[0]) ||
         (words.size() == 3 && has({"cp", "mv", "copy", "move"}, words[0]) &&
          words[1] == "{wheel}" && words[2].starts_with("{dest_dir}"));
}

// Leaves a note that blocks for each part that no key can stand for.
void translate_to_keys(BuildTranslation& build, const Setting& setting) {
  std::string script = setting.joined(" && ");
  if (build.identifier.system().paths_have_backslashes) script = replace_all(script, "\\", "/");
  if (!setting.empty() && trim(script).empty())
    build.note(setting, "felloe repairs every wheel",
               "for a wheel with no portable tag, give --platform linux");
  for (const Words& command : simple_commands(script)) {
    Strings words;
    for (const Word& word : command) {
      const std::string name = words.empty() ? assigned_name(word) : "";
      if (has({"LD_LIBRARY_PATH", "DYLD_LIBRARY_PATH", "DYLD_FALLBACK_LIBRARY_PATH"}, name))
        add_values(build, setting, "repair.library-path", word.value.substr(name.size() + 1));
      const bool launches =
          words.empty() && (has({"export", "pipx", "uv", "uvx", "run", "-m"}, word.raw) ||
                            word.raw.starts_with("python"));
      if (name.empty() && !launches) words.push_back(word.value);
    }
    if (words.empty()) continue;
    const bool repairs = has({"auditwheel", "delvewheel"}, words[0]) && has(words, "repair");
    if (repairs || words[0] == "delocate-wheel") translate_flags(build, setting, words);
    if (can_be_dropped(words)) continue;
    Strings raw;
    for (const Word& word : command) raw.push_back(word.raw);
    build.note(setting, fmt::format("`{}` cannot run, as felloe repairs by itself", join(raw, " ")),
               "run `felloe init`, and move it to build.after, which may change {wheel} before the "
               "repair, or to scan.command, which checks the finished one",
               true);
  }
}

}  // namespace

void translate_repair(BuildTranslation& build) {
  const Setting setting = build.get("repair-wheel-command");
  BuildTranslation trial = build;
  trial.notes.clear();
  translate_to_keys(trial, setting);
  // There is a stand-in for auditwheel, and none for the other two.
  if (!build.identifier.system().uses_containers ||
      std::ranges::none_of(trial.notes, &Note::blocks))
    return translate_to_keys(build, setting);
  build.add_list(
      "repair.command",
      {translate_hook(build, setting, {"project", "package", "wheel", "dest_dir", "ldpaths"})},
      setting.origin());
}

}  // namespace felloe::recipe::cibuildwheel
