#include "environment/environment.hpp"

#include "base/error.hpp"
#include "base/failed_output.hpp"
#include "base/file.hpp"
#include "base/glob.hpp"
#include "base/log.hpp"
#include "environment/failed_command.hpp"
#include "environment/minimum_versions.hpp"
#include "environment/shell.hpp"
#include "environment/stand_ins.hpp"
#include "environment/variables.hpp"
#include "recipe/choose.hpp"
#include "recipe/placeholders.hpp"
#include "sbom/sbom.hpp"
#include "toolchain/build_systems.hpp"
#include "tools/network.hpp"
#include "tools/pip.hpp"
#include "wrapper/ccache.hpp"

namespace felloe::environment {

Variables passed_variables(const Strings& patterns) {
  Variables selected = current_variables();
  std::erase_if(selected, [&](const auto& item) { return !selects(patterns, item.first); });
  return selected;
}

std::optional<fs::path> setup_file(const std::string& setup, const fs::path& project,
                                   const fs::path& recipe_folder) {
  const std::string text =
      recipe::fill(setup, {{"project", project}, {"recipe", recipe_folder}}, recipe::Syntax::plain);
  for (const fs::path& folder : {project, recipe_folder}) {
    std::error_code too_long;
    if (fs::is_regular_file(folder / text, too_long)) return folder / text;
  }
  return std::nullopt;
}

std::unique_ptr<Environment> open_environment(Request request) {
  std::unique_ptr<Environment> environment = choose_environment(std::move(request));
  environment->open();
  return environment;
}

Environment::Environment(Request request)
    : request_(std::move(request)),
      toolchains_(toolchain::choose_toolchains(request_.settings)),
      variables_(request_.recipe_folder) {
  name_path("project", request_.project);
  name_path("source", request_.source);
  name_path("recipe", request_.recipe_folder);
  name_path("scratch", request_.work / "scratch");
  if (!request_.prefix.empty()) name_path("prefix", request_.prefix);
  variables_.set_placeholder("jobs", std::to_string(request_.cores));
}

void Environment::open() {
  for (const char* folder : {"home", "tmp", "scratch"})
    fs::create_directories(request_.work / folder);
  const bool compiles = request_.purpose == Purpose::compile;
  variables() = starting_variables();
  const fs::path ccache = compiles && settings().code.ccache ? find_ccache() : fs::path();
  if (compiles) toolchains_.install(request_, ccache, variables_);
  add_passed_variables();
  add_indexes();
  add_job_variables(request_, variables());
  if (compiles) {
    add_compile_variables(request_, variables());
    if (!ccache.empty()) add_ccache_variables(request_, variables());
    // A project may put ccache in front of the wrappers itself.
    wrapper::make_ccache_exact(variables());
    toolchains_.configure(request_, variables());
  } else {
    variables().merge(passed_variables({"*_VISIBLE_DEVICES"}));
  }
  if (settings().environment.confine && !describe(settings()).in_container)
    sandbox_.emplace(request_, variables(), can_hide_usr_local());
  before_setup();
  source_setup();
  run(settings().environment.before_all, "environment.before-all",
      fs::exists(request_.project) ? request_.project : request_.work);
}

fs::path Environment::find_ccache() const {
  if (const auto ccache = find_utility("ccache")) return *ccache;
  log_line("warning: there is no ccache that runs here, so nothing is cached");
  return {};
}

void Environment::add_passed_variables() {
  for (const Variables& layer :
       {tools::network_variables(), passed_variables(settings().environment.pass),
        passed_variables(settings().environment.secrets)}) {
    for (const auto& [name, value] : layer) {
      if (name == "PATH") {
        pass_path(value);
      } else {
        variables()[name] = value;
      }
    }
  }
}

void Environment::add_indexes() {
  const recipe::Environment& chosen = settings().environment;
  const auto url_of = [&](const std::string& text) {
    const std::string expanded = expand(text);
    return contains(expanded, "://") ? expanded : tools::file_url(path(text));
  };
  Strings extra;
  for (const std::string& text : chosen.extra_indexes) extra.push_back(url_of(text));
  tools::use_indexes(chosen.index.empty() ? "" : url_of(chosen.index), extra, variables());
  if (chosen.index_strategy == recipe::IndexStrategy::best_match)
    variables()["UV_INDEX_STRATEGY"] = "unsafe-best-match";
}

void Environment::source_setup() {
  const std::string& setup = settings().environment.setup;
  if (setup.empty()) return;
  log_stage("sourcing the set-up script");
  const auto file = setup_file(setup, request_.project, request_.recipe_folder);
  if (!file && split_words(setup).size() == 1 && !contains(setup, "="))
    fail("environment.setup: there is no file {}", setup);
  // A script that needs no source gets none.
  fs::create_directories(request_.project);
  const std::string script = file ? sourcing(*file) : variables_.expand_command(setup);
  variables_.take_from_setup(source_script(script, variables(), settings().environment.secrets,
                                           request_.project, request_.work, "environment.setup"));
}

void Environment::add(const Variables& env) {
  variables_.add(env);
  add_secrets_among(variables(), settings().environment.secrets);
}

void Environment::run(const Strings& commands, std::string_view what,
                      const fs::path& folder) const {
  for (const std::string& command : commands) {
    for (const std::string& name : recipe::placeholders_in(command)) {
      if (has({"prefix", "packages", "toolkit", "wheel"}, name) &&
          !variables_.has_placeholder(name)) {
        throw Error(fmt::format("{}: {{{}}} has no value here", what, name),
                    fmt::format("for the braces themselves, write {{{{{}}}}}", name));
      }
    }
    const std::string script = variables_.expand_command(command);
    log_stage(fmt::format("running {}", what));
    log_line("$ " + variables_.show_command(command));
    for (const Command& each : script_commands(script, variables(), folder)) {
      const Exit exit = run_logged(sandbox_ ? sandbox_->confined(each) : each);
      const std::optional<Error> refusal = take_refusal(request_.work);
      // The job starts again, also where the command got over the loss of its package manager.
      if (!wanted_packages(request_.work).empty()) fail("{} needs more packages", what);
      if (!exit.ok())
        throw explain_failure(
            {std::string(what), exit.describe(), output_of_failed_command(), folder, refusal},
            request_);
    }
  }
}

fs::path Environment::uv() const {
  const auto uv = find_utility("uv");
  if (!uv) throw Error("there is no uv that runs here", "install uv in the image");
  return *uv;
}

tools::Venv Environment::make_venv(const fs::path& base_python, const fs::path& folder) const {
  return {request_.provisioner, uv(), base_python, folder, variables()};
}

Variables Environment::fingerprint() const {
  Variables digests = variable_digests(request_, variables_.chosen_by_user(), variables());
  digests.merge(toolchains_.fingerprint());
  if (sandbox_) digests["the kind of confinement"] = name_of(sandbox_->kind());
  return digests;
}

void Environment::check_minimum_versions(const Variables& minimum_versions) const {
  for (const auto& [program, minimum] : minimum_versions)
    check_minimum_version(program, minimum, variables_, request_.work);
}

std::string Environment::pin_target() const {
  // The conda environment builds for musl with a Python for glibc.
  const bool is_on_musl = settings().target.libc == Libc::musl &&
                          !recipe::rules_of_kind(settings().environment.kind).installs_tools;
  return fmt::format("{} {}{}", python_of(settings()).abi_tag(), host_architecture(),
                     is_on_musl ? " musl" : "");
}

void Environment::adapt_requirements(const tools::Venv& venv) const {
  toolchains_.compilers().adapt_requirements(request_, venv);
}

void Environment::describe_target_python() {
  toolchains_.compilers().describe_target_python(request_, variables());
}

recipe::Options Environment::backend_settings(const std::string& backend,
                                              const fs::path& build_folder,
                                              bool keeps_folder) const {
  return toolchain::backend_settings(
      request_, backend, {build_folder, keeps_folder, toolchains_.compilers().meson_cross_file()});
}

LibrarySearch Environment::library_search() const {
  LibrarySearch search = toolchains_.library_search();
  for (const fs::path& folder : library_folders_of(variables())) search.folders.push_back(folder);
  // A toolkit's stubs of the driver must never be bundled.
  std::erase_if(search.folders,
                [](const fs::path& folder) { return folder.filename() == "stubs"; });
  return search;
}

std::vector<fs::path> Environment::site_folders(const std::vector<fs::path>&) const {
  return {};
}

Strings Environment::target_install_arguments() const {
  return toolchains_.compilers().target_install_arguments();
}

std::vector<sbom::Package> Environment::toolchain_packages() const {
  return toolchains_.compilers().packages(toolchains_.installation(), variables_);
}

bool Environment::maps_work_folder() const {
  return toolchains_.compilers().maps_work_folder();
}

void Environment::hide_build_libraries() {
  // A Python may need its own library, and a test may need the GPU's driver.
  Strings kept;
  for (const fs::path& folder : folders_in(variables(), "LD_LIBRARY_PATH")) {
    if (!find_matches(folder, "libpython3*.so*").empty() ||
        !find_matches(folder, "libcuda.so.1").empty())
      kept.push_back(folder);
  }
  variables().erase("LD_LIBRARY_PATH");
  if (!kept.empty()) variables()["LD_LIBRARY_PATH"] = join(kept, ":");
}

}  // namespace felloe::environment
