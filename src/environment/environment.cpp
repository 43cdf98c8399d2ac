#include "environment/environment.hpp"

#include <algorithm>

#include "base/error.hpp"
#include "base/file.hpp"
#include "base/hash.hpp"
#include "base/log.hpp"
#include "base/os.hpp"
#include "environment/conda.hpp"
#include "environment/gpu.hpp"
#include "environment/host.hpp"
#include "environment/msvc.hpp"
#include "environment/shell.hpp"
#include "environment/variant.hpp"
#include "recipe/placeholders.hpp"
#include "recipe/values.hpp"
#include "store/cache.hpp"
#include "store/signature.hpp"
#include "tools/network.hpp"
#include "wheel/version.hpp"

namespace felloe::environment {
namespace {

using recipe::Syntax;

void add_ccache_variables(const Request& request, bool hermetic, Variables& variables) {
  const fs::path folder = cache_entry("ccache", "objects");
  request.provisioner.leases().hold(folder);
  variables.merge(passed_variables({"CCACHE_*"}));
  variables.insert({{"CCACHE_DIR", folder}, {"CCACHE_MAXSIZE", "20G"}});
  // Paths under this folder are made relative, and so are the same for every job and every user.
  variables["CCACHE_BASEDIR"] = is_inside(request.work, cache_root()) ? cache_root() : request.work;
  variables["CCACHE_STATSLOG"] = request.work / "ccache.log";
  variables["CCACHE_TEMPDIR"] = request.work / "tmp";
  if (hermetic) variables["CCACHE_COMPILERCHECK"] = "content";
  if (request.recache) variables["CCACHE_RECACHE"] = "1";
}

bool is_named(const Strings& patterns, const std::string& name) {
  return std::ranges::any_of(patterns, [&](const std::string& pattern) {
    return glob_match(variable_name(pattern), name);
  });
}

// The first word of the text that is a version with a dot.
std::optional<wheel::Version> version_in(std::string_view text) {
  for (const std::string& word : split_words(text)) {
    const std::string digits = word.substr(std::min(word.find_first_not_of("vV("), word.size()));
    std::string number = digits.substr(0, digits.find_first_not_of("0123456789."));
    if (number.ends_with('.')) number.pop_back();
    if (contains(number, ".") && wheel::Version::try_parse(number))
      return wheel::Version::parse(number);
  }
  return std::nullopt;
}

}  // namespace

Variables passed_variables(const Strings& patterns) {
  Variables selected = current_variables();
  std::erase_if(selected, [&](const auto& item) { return !is_named(patterns, item.first); });
  return selected;
}

std::optional<fs::path> setup_file(const std::string& setup, const fs::path& project,
                                   const fs::path& recipe_folder) {
  const std::string text =
      recipe::fill(setup, {{"project", project}, {"recipe", recipe_folder}}, Syntax::plain);
  for (const fs::path& folder : {project, recipe_folder}) {
    std::error_code too_long;
    if (fs::is_regular_file(folder / text, too_long)) return folder / text;
  }
  return std::nullopt;
}

Environment::Environment(Request request) : request_(std::move(request)) {
  const recipe::Environment& settings = build().environment;
  const bool compiles = request_.purpose == Purpose::compile;
  for (const char* folder : {"home", "tmp", "scratch"})
    fs::create_directories(request_.work / folder);
  placeholders_ = {{"project", request_.project},
                   {"source", request_.source},
                   {"recipe", request_.recipe_folder},
                   {"scratch", request_.work / "scratch"},
                   {"jobs", std::to_string(request_.cores)}};
  if (!request_.prefix.empty()) {
    name_path("prefix", request_.prefix);
    toolchain_.include_folders = {request_.prefix / "include"};
    toolchain_.library_folders = {request_.prefix / "lib", request_.prefix / "lib64"};
  }
  toolchain_.hermetic = settings.kind == "conda";
  if (!toolchain_.hermetic) variables_ = inherited_ = host_variables(request_);
  if (compiles && build().compile.ccache && !on_windows) {
    toolchain_.ccache = find_utility(request_, variables_, "ccache").value_or("");
    if (toolchain_.ccache.empty())
      log_line("warning: there is no ccache that runs here, so nothing is cached");
  }
  if (toolchain_.hermetic) open_conda(request_, toolchain_, variables_);
  if (!toolchain_.packages.empty()) name_path("packages", toolchain_.packages);
  add_own_variables();
  if (toolchain_.hermetic && compiles) open_toolkit(*this, toolchain_);
  source_setup();
}

void Environment::add_own_variables() {
  for (const Variables& layer :
       {tools::network_variables(), passed_variables(build().environment.pass),
        passed_variables(build().environment.secrets), passed_variables(build().test.pass)}) {
    for (const auto& [name, value] : layer) {
      // The toolchain stays in front of a PATH that is passed.
      if (name != "PATH") variables_[name] = value;
      if (name == "PATH" && toolchain_.hermetic) variables_[name] += ":" + value;
    }
  }
  variables_["TMPDIR"] = request_.work / "tmp";
  if (on_windows) add_windows_variables(request_, variables_);
  variables_["FELLOE"] = "1";
  // The cache may lie inside a repository that has nothing to do with the source.
  variables_["GIT_CEILING_DIRECTORIES"] = request_.work;
  variables_["PYTHONNOUSERSITE"] = "1";
  variables_["PYTHONUNBUFFERED"] = "1";
  variables_["PIP_DISABLE_PIP_VERSION_CHECK"] = "1";
  if (!build().id.empty()) variables_["FELLOE_BUILD_ID"] = build().id;
  for (const auto& [axis, value] : build().axes)
    variables_["FELLOE_" + to_upper(replace_all(axis, "-", "_"))] = value;
  if (request_.purpose != Purpose::compile)
    return variables_.merge(passed_variables({"*_VISIBLE_DEVICES"}));

  variables_["FELLOE_WORK"] = request_.work;
  if (!request_.source_date.empty()) variables_["SOURCE_DATE_EPOCH"] = request_.source_date;
  variables_.insert({{"TZ", "UTC"}, {"PYTHONHASHSEED", "0"}});
  // nmake reads it too, and takes no -j.
  if (!on_windows) variables_.emplace("MAKEFLAGS", fmt::format("-j{}", request_.cores));
  for (const char* name : {"FELLOE_JOBS", "CMAKE_BUILD_PARALLEL_LEVEL", "MAX_JOBS",
                           "NPY_NUM_BUILD_JOBS", "CARGO_BUILD_JOBS", "MESON_NUM_PROCESSES"}) {
    variables_[name] = std::to_string(request_.cores);
  }
  if (!toolchain_.ccache.empty()) add_ccache_variables(request_, toolchain_.hermetic, variables_);
  if (!request_.prefix.empty()) {
    variables_["FELLOE_PREFIX"] = request_.prefix;
    add_prefix(variables_, request_.prefix, true);
  }
  add_variant_variables(request_, toolchain_, variables_);
}

void Environment::source_setup() {
  const std::string& setup = build().environment.setup;
  if (setup.empty()) return;
  log_stage("sourcing the set-up script");
  const auto file = setup_file(setup, request_.project, request_.recipe_folder);
  if (!file && split_words(setup).size() == 1 && !contains(setup, "="))
    fail("environment.setup: there is no file {}", setup);
  const std::string script =
      file ? sourcing(*file) : recipe::fill_last(setup, placeholders_, variables_, Syntax::shell);
  const Variables after =
      source_script(script, variables_, request_.project, request_.work, "environment.setup");
  for (const auto& [name, value] : after) {
    if (!variables_.contains(name) || variables_[name] != value) touched_by_setup_.insert(name);
    if (is_named(build().environment.secrets, name)) add_secret(Secret(value));
  }
  for (const auto& [name, value] : variables_) {
    if (!after.contains(name)) touched_by_setup_.insert(name);
  }
  variables_ = after;
}

void Environment::offer(const std::string& name, const std::string& value) {
  if (!touched_by_setup_.contains(name)) variables_[name] = value;
}

void Environment::add(const Variables& env) {
  Variables changed = variables_;
  for (const auto& [given, text] : env) {
    const std::string name = variable_name(given);
    const bool adds = has({"CFLAGS", "CXXFLAGS", "CMAKE_ARGS"}, name) &&
                      variables_.contains(name) && !contains(text, "{env:" + name + "}");
    changed[name] = (adds ? variables_[name] + " " : "") + expand(text);
    touched_by_setup_.insert(name);
  }
  variables_ = std::move(changed);
}

void Environment::wrap_compilers() {
  if (toolchain_.hermetic) return;
  on_windows ? add_msvc_flags(request_, variables_)
             : wrap_host_compilers(request_, toolchain_, variables_);
  open_toolkit(*this, toolchain_);
}

std::string Environment::expand(std::string_view text) const {
  return recipe::fill_last(text, placeholders_, variables_, Syntax::plain);
}

fs::path Environment::path(std::string_view text) const {
  return (request_.recipe_folder / expand(text)).lexically_normal();
}

void Environment::run(const Strings& commands, std::string_view what,
                      const fs::path& folder) const {
  for (const std::string& command : commands) {
    for (const std::string& name : recipe::placeholders_in(command)) {
      if (has({"prefix", "packages", "toolkit", "wheel"}, name) && !placeholders_.contains(name)) {
        throw Error(fmt::format("{}: {{{}}} has no value here", what, name),
                    fmt::format("for the braces themselves, write {{{{{}}}}}", name));
      }
    }
    const std::string script = recipe::fill_last(command, placeholders_, variables_, Syntax::shell);
    log_stage(fmt::format("running {}", what));
    log_line("$ " + script);
    run_script(script, variables_, folder, what);
  }
}

std::optional<fs::path> Environment::find(const std::string& program) const {
  return find_program(program, variables_.contains("PATH") ? variables_.at("PATH") : "");
}

fs::path Environment::python() const {
  const recipe::Environment& settings = build().environment;
  if (!toolchain_.hermetic && settings.python != "conda") {
    if (const auto found = find_host_python(*this)) return *found;
    if (settings.kind != "container") {
      throw Error(fmt::format("there is no Python {} on PATH", build().python),
                  on_windows ? "set environment.python to its path"
                             : "set environment.python to its path, or to \"conda\"");
    }
  }
  return conda_python(request_.provisioner, build(), host_architecture());
}

tools::Venv Environment::make_venv(const fs::path& base_python, const fs::path& folder) const {
  if (on_windows) return {request_.provisioner, {}, base_python, folder, variables_};
  const auto uv = find_utility(request_, variables_, "uv");
  if (!uv) throw Error("there is no uv that runs here", "install uv in the image");
  return {request_.provisioner, *uv, base_python, folder, variables_};
}

Variables Environment::fingerprint() const {
  Variables digests;
  const Variables network = tools::network_variables();
  const Strings unkeyed = split_words(
      "CCACHE_* HOSTNAME TERM TMPDIR XDG_CACHE_HOME FELLOE_CACHE_DIR UV_* _ModuleTable* __LMOD_* "
      "BASH_FUNC_*");
  std::set<std::string> names = touched_by_setup_;
  for (const auto& [name, value] : inherited_) names.insert(name);
  for (const std::string& name : names) {
    if (network.contains(name) || glob_match_any(unkeyed, name) ||
        is_named(build().environment.secrets, name))
      continue;
    const Variables& layer = touched_by_setup_.contains(name) ? variables_ : inherited_;
    std::string value = layer.contains(name) ? "=" + layer.at(name) : "";
    for (const std::string& work : {request_.work.string(), native_spelling(request_.work)})
      value = replace_all(value, work, "{work}");
    digests["variable " + name] = sha256(value).hex();
  }
  // An image is known by its id.
  if (build().environment.kind == "container") return digests;
  if (!toolchain_.hermetic) digests.merge(host_fingerprint(*this));
  if (!toolchain_.toolkit.empty() && toolchain_.toolkit != "/usr" &&
      !is_inside(toolchain_.toolkit, cache_root())) {
    digests["toolkit"] = store::signature_of(toolchain_.toolkit / "bin") +
                         store::signature_of(toolchain_.toolkit / "include");
  }
  return digests;
}

void Environment::check_minimum_versions() const {
  for (const auto& [name, minimum] : build().environment.minimum_versions) {
    const auto program = find(name);
    if (!program) fail("environment.minimum-versions: there is no {} on PATH", name);
    std::string answer;
    run_process({{*program, "--version"}, variables_, request_.work},
                [&](std::string_view text) { answer += text; });
    const auto version = version_in(answer);
    if (!version)
      fail("environment.minimum-versions: `{} --version` gives no version: {}", name, trim(answer));
    if (*version < wheel::Version::parse(minimum)) {
      fail("{} is version {}, and environment.minimum-versions asks for {} or newer", name,
           version->text(), minimum);
    }
  }
}

}  // namespace felloe::environment
