#include "wrapper/settings.hpp"

#include <algorithm>
#include <map>

#include "base/error.hpp"

namespace felloe::wrapper {
namespace {

std::map<std::string_view, fs::path*> paths_of(Settings& settings) {
  return {{"compiler", &settings.compiler},
          {"host-compiler", &settings.host_compiler},
          {"ccache", &settings.ccache},
          {"cache", &settings.cache}};
}

std::map<std::string_view, bool*> switches_of(Settings& settings) {
  return {{"hermetic", &settings.hermetic},
          {"keep-symbols", &settings.keep_symbols},
          {"portable", &settings.portable},
          {"takes-source-path", &settings.takes_source_path},
          {"takes-seed", &settings.takes_seed}};
}

std::map<std::string_view, Strings*> lists_of(Flags& flags) {
  return {{"first", &flags.first},
          {"last", &flags.last},
          {"link-first", &flags.link_first},
          {"link-last", &flags.link_last},
          {"lto-link-first", &flags.lto_link_first},
          {"library-first", &flags.library_first},
          {"program-last", &flags.program_last},
          {"gpu-target", &flags.gpu_targets},
          {"optimisation", &flags.optimisation},
          {"architecture", &flags.architectures},
          {"self-contained-first", &flags.self_contained_first},
          {"before-work-folder", &flags.before_work_folder},
          {"exact-python", &flags.exact_python},
          {"any-python", &flags.any_python}};
}

std::map<std::string_view, Driver> drivers() {
  return {{"gcc", Driver::gcc},
          {"intel", Driver::intel},
          {"nvcc", Driver::nvcc},
          {"hipcc", Driver::hipcc},
          {"rustc", Driver::rustc}};
}

}  // namespace

Strings settings_words(Settings settings) {
  Strings words;
  for (const auto& [name, driver] : drivers()) {
    if (driver == settings.driver) words.push_back(fmt::format("driver={}", name));
  }
  for (const auto& [name, path] : paths_of(settings)) {
    if (!path->empty()) words.push_back(fmt::format("{}={}", name, path->string()));
  }
  for (const auto& [name, is_on] : switches_of(settings)) {
    if (*is_on) words.push_back(fmt::format("{}=yes", name));
  }
  for (const auto& [name, list] : lists_of(settings.flags)) {
    for (const std::string& flag : *list) words.push_back(fmt::format("{}={}", name, flag));
  }
  words.emplace_back("--");
  return words;
}

Settings take_settings(Strings& words) {
  const auto end = std::ranges::find(words, "--");
  if (end == words.end()) fail("{}: the settings do not end in --", command_name);
  Settings settings;
  const auto paths = paths_of(settings);
  const auto switches = switches_of(settings);
  const auto lists = lists_of(settings.flags);
  for (auto word = words.begin(); word != end; ++word) {
    const auto [name, value] = split_once(*word, "=").value_or(std::pair("", ""));
    if (lists.contains(name)) {
      lists.at(name)->emplace_back(value);
    } else if (paths.contains(name)) {
      *paths.at(name) = std::string(value);
    } else if (switches.contains(name)) {
      *switches.at(name) = true;
    } else if (name == "driver" && drivers().contains(value)) {
      settings.driver = drivers().at(value);
    } else {
      fail("{}: {} is not a setting", command_name, *word);
    }
  }
  words.erase(words.begin(), end + 1);
  return settings;
}

}  // namespace felloe::wrapper
