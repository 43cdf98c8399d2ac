// felloe cannot obtain uv here, as it does from conda-forge on Linux; every Python brings a pip.
#include <algorithm>

#include "base/error.hpp"
#include "base/hash.hpp"
#include "base/log.hpp"
#include "store/cache.hpp"
#include "tools/network.hpp"
#include "tools/venv.hpp"

namespace felloe::tools {
namespace {

// The files that were pinned, which are installed when there is no network.
fs::path downloads() {
  return cache_entry("downloads", "pip");
}

// From "NAME-VERSION-TAGS.whl", "NAME-VERSION.tar.gz" or "NAME-VERSION.zip".
std::string pin_of(const fs::path& file) {
  const bool wheel = file.extension() == ".whl";
  const std::string stem = replace_all(file.stem().string(), ".tar", "");
  const std::size_t dash = wheel ? stem.find('-') : stem.rfind('-');
  const std::string version = stem.substr(dash + 1, stem.find('-', dash + 1) - dash - 1);
  const std::string name = replace_all(replace_all(stem.substr(0, dash), "_", "-"), ".", "-");
  return fmt::format("{}=={} --hash=sha256:{}", to_lower(name), version,
                     sha256_of_file(file).hex());
}

}  // namespace

const char* const venv_programs_folder = "Scripts";
const char* const system_python_name = "python";

Venv::Venv(Provisioner& provisioner, fs::path /*uv*/, const fs::path& base_python, fs::path folder,
           Variables variables)
    : provisioner_(provisioner), folder_(std::move(folder)), variables_(std::move(variables)) {
  variables_.merge(installer_variables());
  variables_["PIP_NO_INPUT"] = "1";
  variables_["PIP_PROGRESS_BAR"] = "off";
  provisioner_.leases().hold(downloads());
  fs::create_directories(downloads());
  remove_tree(folder_);
  run_checked({{base_python, "-I", "-m", "venv", "--without-pip", folder_}, variables_},
              "making a virtual environment: venv");

  // It runs from the cache, so the environment holds only what was asked for.
  const auto wheel = bundled_pip();
  if (!wheel) throw Error(fmt::format("{} has no ensurepip", base_python), "install it with pip");
  installer_ =
      provisioner_.leases().ensure(
          cache_entry("prefixes", wheel->stem().string()),
          [&](const fs::path& place) {
            run_checked({{python(), "-I", "-m", "zipfile", "-e", *wheel, place}, variables_},
                        "unpacking pip");
          }) /
      "pip";
}

std::pair<fs::path, fs::path> programs_for_own_venv(Provisioner& /*provisioner*/) {
  const auto python = find_program(system_python_name);
  if (!python) fail("there is no {} on PATH", system_python_name);
  return {{}, *python};
}

std::string_view Venv::installer_name() {
  return "pip";
}

fs::path Venv::python() const {
  return folder_ / "Scripts/python.exe";
}

Command Venv::pip(const std::string& verb, const Strings& arguments) const {
  Command command{{python(), "-I", "-X", "utf8", installer_, verb}, variables_, project_};
  if (verb == "install") extend(command.arguments, {"--no-compile", "--no-warn-script-location"});
  if (provisioner_.offline())
    extend(command.arguments, {"--no-index", "--find-links", downloads()});
  extend(command.arguments, arguments);
  return command;
}

// pip looks at all indexes.
std::string Venv::index_hint() const {
  return "";
}

Exit Venv::run_installer(Command command, CacheTrust trust, std::string& output) const {
  const auto run = [&](const Strings& options) {
    Command attempt = command;
    extend(attempt.arguments, options);
    output.clear();
    return run_process(attempt, [&](std::string_view text) { output += text; });
  };
  if (trust == CacheTrust::first && run({"--no-index", "--find-links", downloads()}).ok())
    return {};
  return run(trust == CacheTrust::none ? Strings{"--no-cache-dir"} : Strings{});
}

// Where one requirement has a hash, pip wants one of each. So the pins are installed by themselves.
Exit Venv::try_install(const Installation& installation, std::string& output) const {
  Strings versions;
  for (const std::string& pin : installation.pins) versions.push_back(split_words(pin).at(0));
  if (!versions.empty()) {
    const RequirementFile pins(folder_, installation.pins);
    Command command = pip("install", {"--no-deps", "-r", pins.path()});
    (*command.variables)["PIP_CONSTRAINT"] = "";
    const Exit exit = run_installer(command, installation.trust, output);
    if (!exit.ok()) return exit;
  }
  const RequirementFile wanted(folder_, installation.lines);
  const RequirementFile constraints(folder_, versions);
  Strings arguments = installation.options;
  extend(arguments, {"-r", wanted.path(), "-c", constraints.path()});
  Command command = pip("install", arguments);
  (*command.variables)["PIP_CONSTRAINT"] = "";  // the lines name these files
  return run_installer(command, installation.trust, output);
}

void Venv::install_wheel(const fs::path& wheel, const Strings& options) const {
  Strings arguments{"--no-cache-dir", "--no-deps", "--force-reinstall", wheel};
  extend(arguments, options);
  Command command = pip("install", arguments);
  (*command.variables)["PIP_CONSTRAINT"] = "";
  run_checked(command, "installing the wheel: pip");
}

// A pin holds the hash of the one file that suits this Python and machine.
Strings Venv::solve(const Strings& lines) const {
  const TempDir chosen(folder_);
  const RequirementFile wanted(folder_, lines);
  run_checked(pip("download", {"--quiet", "--dest", chosen.path(), "-r", wanted.path()}),
              "choosing versions of Python packages: pip");
  Strings pins;
  for (const fs::directory_entry& entry : fs::directory_iterator(chosen.path())) {
    // pip also copies the files that requirements name, which no index has.
    const bool is_named = std::ranges::any_of(pip_.lines, [&](const RequirementLine& line) {
      return contains(line.location, entry.path().filename().string());
    });
    if (is_named) continue;
    pins.push_back(pin_of(entry.path()));
    copy_file_atomically(entry.path(), downloads() / entry.path().filename());
  }
  std::ranges::sort(pins);
  return pins;
}

}  // namespace felloe::tools
