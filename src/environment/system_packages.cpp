#include "environment/system_packages.hpp"

#include "base/data_file.hpp"
#include "base/error.hpp"
#include "recipe/toolchain_table.hpp"

namespace felloe::environment {
namespace {

const Json& data() {
  static const Json table = read_data_file("system_packages.toml");
  return table;
}

Strings words_at(const char* table, const char* key) {
  return split_words(data().at(table).at(key).text());
}

// "zlib-devel.x86_64" and "zlib1g-dev:amd64" name the build's own architecture.
std::string without_architecture(const std::string& name) {
  const std::size_t mark = name.find_last_of(".:");
  const bool has_one = mark != std::string::npos &&
                       has(words_at("commands", "architectures"), name.substr(mark + 1));
  return has_one ? name.substr(0, mark) : name;
}

void choose_clang(Settings& settings, const std::string& name) {
  std::optional<recipe::Compiler>& compiler = settings.environment.compiler;
  if (compiler && compiler->family == recipe::CompilerFamily::clang) return;
  if (settings.axes.contains("compiler") || settings.accelerator.is_gpu()) {
    throw Error(
        fmt::format("a command installs {}, but this build has to keep its compiler", name),
        fmt::format("do without: --set 'environment.system-packages={{\"{}\"=\"\"}}'", name));
  }
  compiler = {recipe::CompilerFamily::clang, recipe::toolchain_table().default_clang};
}

}  // namespace

Strings packages_to_install(const Strings& arguments) {
  Strings words;
  for (std::size_t i = 0; i < arguments.size(); ++i) {
    if (has(words_at("commands", "options-with-values"), arguments[i])) {
      ++i;
    } else if (!arguments[i].starts_with('-')) {
      words.push_back(arguments[i]);
    }
  }
  if (words.size() > 1 && has({"group", "groups"}, words[0])) words.erase(words.begin());
  if (words.empty() || has(words_at("commands", "without-effect"), words[0])) return {};
  if (has(words_at("commands", "installing"), words[0])) return {words.begin() + 1, words.end()};
  throw Error(fmt::format("the conda environment has no `{}`, as it only maps the names of "
                          "packages to conda-forge",
                          words[0]),
              "build in containers, with --set environment.kind=container");
}

Strings conda_packages_for(const std::string& name, const Variables& own_names) {
  if (own_names.contains(name)) return split_words(own_names.at(name));
  const std::string plain = without_architecture(name);
  for (const auto& [packages, names] : data().at("packages").items()) {
    if (glob_match_any(split_words(names.text()), plain)) return split_words(packages);
  }
  if (glob_match_any(words_at("provided", "names"), plain)) return {};
  throw Error(fmt::format("no conda-forge package is known for {}", name),
              fmt::format("name it with --set {}, or with \"\" to do without; or build in "
                          "containers, with --set environment.kind=container",
                          shell_quote(fmt::format(
                              "environment.system-packages={{\"{}\"=\"CONDA_NAME\"}}", name))));
}

void add_system_packages(Settings& settings, const Strings& names) {
  recipe::Environment& environment = settings.environment;
  for (const std::string& name : names) {
    if (!has(environment.installed, name)) environment.installed.push_back(name);
    for (const std::string& package : conda_packages_for(name, environment.system_packages)) {
      // A compiler must be the toolchain's, which links against the platform's own libraries.
      if (package == "gfortran") {
        environment.fortran = true;
      } else if (package == "rust") {
        environment.rust = true;
      } else if (package == "clang") {
        choose_clang(settings, name);
      } else if (!has(environment.packages, package)) {
        environment.packages.push_back(package);
      }
    }
  }
}

}  // namespace felloe::environment
