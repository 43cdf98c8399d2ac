#include "tools/venv.hpp"

#include "base/error.hpp"
#include "base/log.hpp"
#include "store/cache.hpp"
#include "tools/network.hpp"

namespace felloe::tools {

Venv::Venv(Provisioner& provisioner, fs::path uv, const fs::path& base_python, fs::path folder,
           Variables variables)
    : provisioner_(provisioner),
      uv_(std::move(uv)),
      folder_(std::move(folder)),
      variables_(std::move(variables)) {
  const fs::path cache = cache_entry("downloads", "uv");
  provisioner_.leases().hold(cache);
  if (const auto home = variable("HOME")) variables_["HOME"] = *home;
  variables_.merge(installer_variables());
  variables_.merge(pip_settings_for_uv());
  variables_["UV_CACHE_DIR"] = cache;
  variables_["UV_PYTHON_DOWNLOADS"] = "never";
  variables_["UV_NO_PROGRESS"] = "1";
  if (provisioner_.offline()) variables_["UV_OFFLINE"] = "1";
  remove_tree(folder_);
  run_checked(
      {{uv_, "venv", "--quiet", "--no-project", "--python", base_python, folder_}, variables_, "/"},
      "making a virtual environment: uv");
}

void Venv::activate(Variables& variables) const {
  prepend_path(variables, "PATH", folder_ / "bin");
  variables["VIRTUAL_ENV"] = folder_;
}

Command Venv::uv_pip(const std::string& verb, const Strings& arguments) const {
  // From the root folder, so that no project's uv settings apply.
  Command command{{uv_, "pip", verb, "--python", python()}, variables_, "/"};
  if (pip_uses_no_index()) command.arguments.emplace_back("--no-index");
  extend(command.arguments, arguments);
  return command;
}

Strings Venv::solve(const Strings& requirements) const {
  const fs::path wanted = folder_ / "wanted.in";
  const fs::path chosen = folder_ / (unique_name() + ".txt");
  write_file(wanted, join(requirements, "\n"));
  Strings arguments{"--quiet", "--generate-hashes", "--no-header", "--no-annotate", "-o", chosen,
                    wanted};
  if (provisioner_.pins().sources().refresh) arguments.emplace_back("--refresh");
  run_checked(uv_pip("compile", arguments),
              fmt::format("choosing versions of {}: uv", join(requirements, ", ")));
  Strings pins;
  for (const std::string& line : split_lines(replace_all(read_file(chosen), "\\\n", ""))) {
    if (!trim(line).empty()) pins.push_back(join(split_words(line), " "));
  }
  return pins;
}

void Venv::install_pinned(const std::string& target, const Strings& requirements) {
  Strings named;
  bool all_named = true;
  for (const std::string& requirement : requirements) {
    if (contains(requirement, "/")) {
      all_named = false;
    } else {
      named.push_back(requirement);
    }
  }
  if (!named.empty()) {
    const Strings pins = provisioner_.pins().get(
        fmt::format("python {}: {}", target, join(named, ", ")), [&] { return solve(named); });
    write_file(folder_ / "pinned.txt", join(pins, "\n"));
    install({"--no-deps", "-r", folder_ / "pinned.txt"});
  }
  if (!all_named) {
    write_file(folder_ / "others.txt", join(requirements, "\n"));
    install({"-r", folder_ / "others.txt"});
  }
}

Exit Venv::try_install(const Strings& arguments, std::string* output) const {
  const Command command = uv_pip("install", arguments);
  if (output == nullptr) return run_logged(command);
  return run_process(command, [&](std::string_view text) { *output += text; });
}

void Venv::install(const Strings& arguments) const {
  const Exit exit = try_install(arguments);
  if (exit.ok()) return;
  throw Error("installing Python packages: uv " + exit.describe(),
              provisioner_.offline() ? "build once without --offline" : "");
}

void Venv::add_pip() const {
  const std::string find =
      "import glob, os, sysconfig as s\n"
      "for d in s.get_config_var('WHEEL_PKG_DIR'), s.get_path('stdlib') + '/ensurepip/_bundled':\n"
      "    print(*glob.glob(glob.escape(d or os.devnull) + '/pip-*.whl'), sep='\\n')";
  const Strings wheels = split_lines(trim(capture({{python(), "-I", "-c", find}, variables_})));
  if (!wheels.empty()) install({"--quiet", "--no-deps", wheels.front()});
}

void prepend_path(Variables& variables, const std::string& name, const fs::path& folder) {
  std::string& value = variables[name];
  value = value.empty() ? folder.string() : fmt::format("{}:{}", folder, value);
}

}  // namespace felloe::tools
