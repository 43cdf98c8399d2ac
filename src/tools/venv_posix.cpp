#include "base/error.hpp"
#include "base/log.hpp"
#include "store/cache.hpp"
#include "store/sharing.hpp"
#include "tools/network.hpp"
#include "tools/venv.hpp"

namespace felloe::tools {
namespace {

// With this code uv says that the requirements cannot be met or built. It has another for a
// network that fails.
constexpr int refused = 1;

}  // namespace

const char* const venv_programs_folder = "bin";
const char* const system_python_name = "python3";

Venv::Venv(Provisioner& provisioner, fs::path uv, const fs::path& base_python, fs::path folder,
           Variables variables)
    : provisioner_(provisioner),
      installer_(std::move(uv)),
      folder_(std::move(folder)),
      variables_(std::move(variables)) {
  const fs::path cache = store::personal_entry("downloads", "uv");
  provisioner_.leases().hold(cache);
  if (const auto home = variable("HOME")) variables_["HOME"] = *home;
  variables_.merge(installer_variables());
  variables_["UV_CACHE_DIR"] = cache;
  variables_["UV_PYTHON_DOWNLOADS"] = "never";
  variables_["UV_NO_PROGRESS"] = "1";
  if (provisioner_.offline()) variables_["UV_OFFLINE"] = "1";
  remove_tree(folder_);
  run_checked({{installer_, "venv", "--quiet", "--no-project", "--python", base_python, folder_},
               variables_,
               "/"},
              "making a virtual environment: uv");
}

std::pair<fs::path, fs::path> programs_for_own_venv(Provisioner& provisioner) {
  return {provisioner.prefix({"uv", {"uv"}}) / "bin/uv",
          provisioner.prefix({"python3.12", {"python=3.12"}}) / "bin/python3"};
}

std::string_view Venv::installer_name() {
  return "uv";
}

fs::path Venv::python() const {
  return folder_ / "bin/python";
}

Command Venv::pip(const std::string& verb, const Strings& arguments) const {
  // pip knows nothing of a project's settings for uv, so those must not apply.
  Command command{{installer_, "pip", verb, "--python", python(), "--project", "/", "--no-sources"},
                  variables_,
                  project_};
  add_variables_for_uv(pip_, *command.variables);
  if (pip_.settings.no_index) command.arguments.emplace_back("--no-index");
  extend(command.arguments, arguments);
  return command;
}

std::string Venv::index_hint() const {
  const bool has_several = !pip_.settings.extra_indexes.empty() ||
                           variables_.contains("UV_EXTRA_INDEX_URL") ||
                           variables_.contains("UV_INDEX");
  if (!has_several || variables_.contains("UV_INDEX_STRATEGY")) return "";
  return "uv takes a package only from the first index that has its name, extra indexes first; "
         "with environment.index-strategy = \"best-match\" it looks at all of them, as pip does";
}

Exit Venv::run_installer(Command command, CacheTrust trust, std::string& output) const {
  // pip holds the build requirements of an sdist to its constraints too.
  Strings includes;
  for (const std::string& file : pip_.settings.constraints)
    includes.push_back("-r " + file_argument(file));
  const RequirementFile build_constraints(folder_, includes);
  if (!includes.empty() && !variables_.contains("UV_BUILD_CONSTRAINT"))
    extend(command.arguments, {"--build-constraint", file_argument(build_constraints.path())});

  const auto run = [&](const Variables& settings) {
    Command attempt = command;
    for (const auto& [name, value] : settings) (*attempt.variables)[name] = value;
    if (attempt.variables->contains("UV_OFFLINE")) std::erase(attempt.arguments, "--refresh");
    output.clear();
    return run_process(attempt, [&](std::string_view text) { output += text; });
  };
  const Variables offline{{"UV_OFFLINE", "1"}};
  if (provisioner_.offline()) return run({});
  if (trust == CacheTrust::first) return run(offline).ok() ? Exit{} : run({});

  // The first try is short, so that an index that is down costs no long wait.
  Variables patient;
  if (trust == CacheTrust::none) patient["UV_NO_CACHE"] = "1";
  Variables brief = patient;
  brief.insert({{"UV_HTTP_RETRIES", "0"}, {"UV_HTTP_TIMEOUT", "10"}});
  const Exit first = run(brief);
  if (first.ok()) return first;
  if (first.code != refused && !provisioner_.pins().sources().refresh && run(offline).ok()) {
    output += "warning: the index did not answer, so the packages are those of the cache\n";
    return {};
  }
  // A download that breaks off is a refusal too, so that also gets the usual retries.
  return run(patient);
}

Exit Venv::try_install(const Installation& installation, std::string& output) const {
  // uv checks the hashes of constraints only in a file that `-c` names on the command line.
  Strings constraints = installation.pins;
  for (const auto* lines : {&pip_.constraint_lines, &pip_.lines}) {
    for (const RequirementLine& line : *lines) {
      if (line.is_constraint && line.has_hashes) constraints.push_back(line.text);
    }
  }
  // That option takes the place of the variable.
  Strings lines = installation.lines;
  if (variables_.contains("UV_CONSTRAINT")) {
    for (const std::string& file : split_words(variables_.at("UV_CONSTRAINT")))
      lines.push_back("-c " + (contains(file, "://") ? file : file_argument(project_ / file)));
  }
  const RequirementFile wanted(folder_, lines);
  const RequirementFile pins(folder_, constraints);
  Strings arguments = installation.options;
  extend(arguments, {"-r", wanted.path()});
  if (!constraints.empty()) extend(arguments, {"-c", file_argument(pins.path())});
  // Unlike --refresh, these also work offline.
  if (installation.renews_all) {
    arguments.emplace_back("--reinstall");
  } else {
    for (const std::string& name : installation.renewed)
      extend(arguments, {"--reinstall-package", name});
  }
  return run_installer(pip("install", arguments), installation.trust, output);
}

void Venv::install_wheel(const fs::path& wheel, const Strings& options) const {
  // A cache would only fill with wheels that are installed once.
  Strings arguments{"--no-cache", "--no-deps", "--reinstall", wheel};
  extend(arguments, options);
  Command command = pip("install", arguments);
  command.variables->erase("UV_CONSTRAINT");
  run_checked(command, "installing the wheel: uv");
}

Strings Venv::solve(const Strings& lines) const {
  const RequirementFile wanted(folder_, lines);
  const fs::path chosen = wanted.path().parent_path() / "chosen.txt";
  Strings arguments{"--quiet", "--generate-hashes", "--no-header", "--no-annotate", "-o",
                    chosen,    wanted.path()};
  arguments.emplace_back("--refresh");  // a choice lasts, so it must not rest on old answers
  std::string output;
  const Exit exit = run_installer(pip("compile", arguments), CacheTrust::revalidate, output);
  if (!exit.ok()) throw_failure("choosing versions of Python packages", exit, output);

  Strings pins;
  for (const std::string& line : split_lines(replace_all(read_file(chosen), "\\\n", ""))) {
    // The other lines are paths and URLs, which no lock file may hold.
    const Strings words = split_words(line);
    if (!words.empty() && contains(words[0], "==") && !contains(words[0], "/"))
      pins.push_back(join(words, " "));
  }
  return pins;
}

}  // namespace felloe::tools
