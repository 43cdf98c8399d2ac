// felloe repairs by itself, so the flags of auditwheel and delvewheel become keys.
#include "recipe/cibuildwheel/draft.hpp"

namespace felloe::recipe::cibuildwheel {
namespace {

struct Flag {
  std::string key;  // empty where there is nothing to set
  bool takes_value = true;
};

const std::map<std::string, Flag> flags{{"--exclude", {"repair.exclude"}},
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

void add_values(Draft& draft, const Setting& setting, const std::string& key,
                const std::string& text) {
  const bool windows = draft.identifier.family == "win";
  const bool folders = key == "repair.library-path";
  for (const std::string& part :
       windows || folders ? split(text, windows ? ";" : ":") : Strings{text}) {
    std::string value = with_variables(draft.respelled(part, {"project", "package"}));
    if (value.empty() || value == "{env:LD_LIBRARY_PATH}") continue;
    if (folders && value.find_first_of("/{") != 0 && !contains(value, ":"))
      value = draft.respelled("{project}/", {"project"}) + value;
    if (contains(value, "$")) {
      draft.note(setting, fmt::format("{} takes a shell to work out", part),
                 fmt::format("run `felloe init`, and set {}", key), true);
    } else {
      draft.add_list(key, {value}, setting.origin());
    }
  }
}

void translate_flags(Draft& draft, const Setting& setting, const Strings& words) {
  for (std::size_t i = 0; i < words.size(); ++i) {
    const std::string name = words[i].substr(0, words[i].find('='));
    const auto flag = flags.find(name);
    if (flag == flags.end() && name.starts_with('-'))
      draft.note(setting, fmt::format("{} is left out", name),
                 "the keys of [repair] are in `felloe reference keys`");
    if (flag == flags.end() || !flag->second.takes_value) continue;
    const std::string value = name != words[i]       ? words[i].substr(name.size() + 1)
                              : i + 1 < words.size() ? words[++i]
                                                     : "";
    if (!flag->second.key.empty()) add_values(draft, setting, flag->second.key, value);
  }
}

}  // namespace

void translate_repair(Draft& draft) {
  const Setting setting = draft.get("repair-wheel-command");
  std::string script = setting.joined(" && ");
  if (draft.identifier.family == "win") script = replace_all(script, "\\", "/");
  if (!setting.empty() && trim(script).empty())
    draft.note(setting, "felloe repairs every wheel",
               "for a wheel with no portable tag, give --platform linux");
  for (const Words& command : simple_commands(script)) {
    Strings words;
    for (const Word& word : command) {
      const std::string name = words.empty() ? assigned_name(word) : "";
      if (name == "LD_LIBRARY_PATH")
        add_values(draft, setting, "repair.library-path", word.value.substr(name.size() + 1));
      const bool launches =
          words.empty() && (has({"export", "pipx", "uv", "uvx", "run", "-m"}, word.raw) ||
                            word.raw.starts_with("python"));
      if (name.empty() && !launches) words.push_back(word.value);
    }
    if (words.empty()) continue;
    const bool repairs = has({"auditwheel", "delvewheel"}, words[0]);
    if (repairs && has(words, "repair")) translate_flags(draft, setting, words);
    // What these check, felloe's audit and scan do.
    if (repairs || has({"abi3audit", "twine", "echo", "ls", "set"}, words[0]) ||
        (words.size() == 3 && words[1] == "{wheel}" && words[2].starts_with("{dest_dir}")))
      continue;
    Strings raw;
    for (const Word& word : command) raw.push_back(word.raw);
    draft.note(setting, fmt::format("`{}` cannot run, as felloe repairs by itself", join(raw, " ")),
               "run `felloe init`, and move it to build.after, which may change {wheel} before the "
               "repair, or to scan.command, which checks the finished one",
               true);
  }
}

}  // namespace felloe::recipe::cibuildwheel
