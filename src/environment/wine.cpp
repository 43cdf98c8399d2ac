#include "environment/wine.hpp"

#include "base/embedded.hpp"
#include "base/error.hpp"
#include "base/file.hpp"
#include "base/log.hpp"
#include "environment/mingw.hpp"
#include "store/cache.hpp"

namespace felloe::environment {
namespace {

Variables wine_variables(const fs::path& prefix) {
  // No installers of .NET and HTML, no menus, no debugger that waits; and Python's `platform`
  // crashes in wine's WMI.
  return {{"WINEPREFIX", prefix.string()},
          {"WINEARCH", "win64"},
          {"WINEDEBUG", "-all"},
          {"WINEDLLOVERRIDES", "mscoree=;mshtml=;winemenubuilder.exe=;winedbg.exe=;wbemprox="}};
}

std::string windows_path(const fs::path& path) {
  return "Z:" + replace_all(path.string(), "/", "\\");
}

void make_prefix(const fs::path& wine, const fs::path& prefix) {
  log_stage("setting up wine");
  fs::create_directories(prefix);
  Variables variables = wine_variables(prefix);
  variables.insert({{"PATH", variable("PATH").value_or("")}, {"HOME", prefix.string()}});
  run_checked({{wine.string(), "wineboot", "--init"}, variables}, "wineboot");
  run_checked({{wine.string(), "winecfg", "-v", "win10"}, variables}, "winecfg");
  // The registry is written as the server ends.
  const auto server = find_program("wineserver", wine.parent_path().string() + ":/usr/lib/wine");
  run_checked({{server.value_or("wineserver").string(), "--wait"}, variables}, "wineserver");
}

}  // namespace

std::optional<fs::path> WineRuntime::find_wine() {
  const auto wine = find_program("wine");
  return wine ? wine : find_program("wine64");
}

WineRuntime::WineRuntime(const Environment& environment)
    : request_(environment.request()),
      wine_(find_wine().value_or("wine")),
      python_(windows_python(request_.provisioner, request_.build)) {
  // micromamba puts pip there, as for Linux. Under wine it hides Lib from Python 3.9 and 3.10.
  remove_tree(python_ / "lib");
  const std::string version = capture({{wine_.string(), "--version"}});
  pattern_ = request_.provisioner.leases().ensure(
      cache_entry("prefixes", "wine-" + store::short_key(wine_.string() + version)),
      [&](const fs::path& prefix) { make_prefix(wine_, prefix); });
}

void WineRuntime::take_over(const tools::Venv& venv, Variables& variables) const {
  const fs::path prefix = request_.work / "wine";
  for (const char* folder : {"dosdevices", "drive_c/users"})
    fs::create_directories(prefix / folder);
  for (const char* file : {"system.reg", "user.reg", "userdef.reg", ".update-timestamp"}) {
    fs::copy_file(pattern_ / file, prefix / file);
  }
  fs::create_directory_symlink(pattern_ / "drive_c/windows", prefix / "drive_c/windows");
  fs::create_directory_symlink("../drive_c", prefix / "dosdevices/c:");
  fs::create_directory_symlink("/", prefix / "dosdevices/z:");
  for (const auto& [name, value] : wine_variables(prefix)) variables[name] = value;

  const fs::path& folder = venv.folder();
  fs::create_directories(folder / "Lib");
  fs::rename(folder / "lib" / ("python" + request_.build.python) / "site-packages",
             folder / "Lib/site-packages");
  for (const char* name : {"lib", "lib64"}) remove_tree(folder / name);
  write_file(folder / "pyvenv.cfg", fmt::format("home = {}\ninclude-system-site-packages = false\n",
                                                windows_path(python_)));
  // The launcher has had three names.
  for (const char* name : {"python.exe", "venvlauncher.exe", "venvlaunchert.exe"}) {
    const fs::path launcher = python_ / "Lib/venv/scripts/nt" / name;
    const bool suits = !fs::exists(folder / "Scripts/python.exe");
    if (suits && fs::exists(launcher))
      copy_file_atomically(launcher, folder / "Scripts/python.exe");
  }
  remove_tree(venv.python());
  write_file(venv.python(),
             fmt::format("#!/bin/sh\nwine={} python={}\n{}", shell_quote(wine_.string()),
                         shell_quote((folder / "Scripts/python.exe").string()),
                         embedded_file("toolchain/wine_python.sh")),
             0755);
  variables["WINEPATH"] = windows_path(folder / "Scripts");
  variables["PYTHONUTF8"] = "1";

  // Started now and kept, the server and its services hold no pipe of the test open.
  run_checked({{"/bin/sh", "-c", R"("$0" cmd /c exit >/dev/null 2>&1)", wine_.string()}, variables},
              "starting wine");
}

}  // namespace felloe::environment
