#include "tools/venv.hpp"

#include "base/error.hpp"
#include "base/log.hpp"
#include "base/os.hpp"
#include "store/cache.hpp"
#include "store/sharing.hpp"

namespace felloe::tools {

void Venv::activate(Variables& variables) const {
  prepend_path(variables, "PATH", python().parent_path());
  variables["VIRTUAL_ENV"] = folder_;
}

Venv Venv::compiling_with(Variables variables, const std::string& toolchain) const {
  const fs::path cache = store::personal_entry("downloads", "uv-" + toolchain);
  provisioner_.leases().hold(cache);
  variables["UV_CACHE_DIR"] = cache;
  variables.erase("HOME");  // keep the user's home, which has the installer's settings
  Venv other = *this;
  variables.merge(other.variables_);
  other.variables_ = std::move(variables);
  return other;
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
  const Command command = pip("install", arguments);
  if (output == nullptr) return run_logged(command);
  return run_process(command, [&](std::string_view text) { *output += text; });
}

void Venv::install(const Strings& arguments) const {
  const Exit exit = try_install(arguments);
  if (exit.ok()) return;
  throw Error(fmt::format("installing Python packages: {} {}", installer_name(), exit.describe()),
              provisioner_.offline() ? "build once without --offline" : "");
}

std::optional<fs::path> Venv::bundled_pip() const {
  const std::string find =
      "import glob, os, sysconfig as s\n"
      "for d in s.get_config_var('WHEEL_PKG_DIR'), s.get_path('stdlib') + '/ensurepip/_bundled':\n"
      "    print(*glob.glob(glob.escape(d or os.devnull) + '/pip-*.whl'), sep='\\n')";
  const Strings wheels =
      split_lines(trim(capture({{python(), "-I", "-X", "utf8", "-c", find}, variables_})));
  return wheels.empty() ? std::nullopt : std::optional<fs::path>(wheels.front());
}

void Venv::add_pip() const {
  if (const auto wheel = bundled_pip()) install({"--quiet", "--no-deps", *wheel});
}

void prepend_path(Variables& variables, const std::string& name, const fs::path& folder) {
  std::string& value = variables[name];
  value = native_spelling(folder) + (value.empty() ? "" : path_list_separator + value);
}

}  // namespace felloe::tools
