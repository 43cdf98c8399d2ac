#include "runner/wine.hpp"

#include "base/embedded.hpp"
#include "base/file.hpp"
#include "base/log.hpp"
#include "store/cache.hpp"
#include "toolchain/windows_python.hpp"

namespace felloe::runner {
namespace {

Variables wine_variables(const fs::path& prefix) {
  // The overrides turn off the installers of .NET and HTML, the menus, a debugger that would wait
  // for input, and WMI, in which Python's `platform` module crashes.
  return {{"WINEPREFIX", prefix.string()},
          {"WINEARCH", "win64"},
          {"WINEDEBUG", "-all"},
          {"WINEDLLOVERRIDES", "mscoree=;mshtml=;winemenubuilder.exe=;winedbg.exe=;wbemprox="}};
}

std::string windows_path(const fs::path& path) {
  return "Z:" + replace_all(path.string(), "/", "\\");
}

void make_shared_prefix(const fs::path& wine, const fs::path& prefix) {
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

// It has its own registry, and links to the shared Windows folder.
void make_test_prefix(const fs::path& shared, const fs::path& prefix) {
  for (const char* folder : {"dosdevices", "drive_c/users"})
    fs::create_directories(prefix / folder);
  for (const char* file : {"system.reg", "user.reg", "userdef.reg", ".update-timestamp"})
    fs::copy_file(shared / file, prefix / file);
  fs::create_directory_symlink(shared / "drive_c/windows", prefix / "drive_c/windows");
  fs::create_directory_symlink("../drive_c", prefix / "dosdevices/c:");
  fs::create_directory_symlink("/", prefix / "dosdevices/z:");
}

// micromamba puts pip in `lib`, as for Linux. Under wine that folder hides `Lib` from Python 3.9
// and 3.10. Other jobs use the prefix, so tests get a copy without that folder.
fs::path python_for_wine(tools::Provisioner& provisioner, const Interpreter& python) {
  const fs::path prefix = toolchain::windows_python(provisioner, python);
  const fs::path entry = cache_entry("prefixes", "wine-" + prefix.filename().string());
  return provisioner.leases().ensure(entry, [&](const fs::path& copy) {
    fs::create_directories(copy);
    for (const fs::directory_entry& child : fs::directory_iterator(prefix)) {
      const std::string name = child.path().filename().string();
      if (name != "lib" && !name.starts_with('.'))
        fs::copy(child.path(), copy / name, fs::copy_options::recursive);
    }
  });
}

}  // namespace

std::optional<fs::path> find_wine() {
  const auto wine = find_program("wine");
  return wine ? wine : find_program("wine64");
}

WineRunner::WineRunner(const environment::Environment& environment)
    : environment_(environment),
      wine_(find_wine().value_or("wine")),
      windows_python_(
          python_for_wine(environment.request().provisioner, python_of(environment.settings()))) {
  const std::string version = capture({{wine_.string(), "--version"}});
  shared_prefix_ = environment.request().provisioner.leases().ensure(
      cache_entry("prefixes", "wine-" + store::short_key(wine_.string() + version)),
      [&](const fs::path& prefix) { make_shared_prefix(wine_, prefix); });
}

void WineRunner::use_windows_layout(const tools::Venv& venv) const {
  const fs::path& folder = venv.folder();
  const std::string python = "python" + python_of(environment_.settings()).name();
  fs::create_directories(folder / "Lib");
  fs::rename(folder / "lib" / python / "site-packages", folder / "Lib/site-packages");
  for (const char* name : {"lib", "lib64"}) remove_tree(folder / name);
  write_file(folder / "pyvenv.cfg", fmt::format("home = {}\ninclude-system-site-packages = false\n",
                                                windows_path(windows_python_)));
  // The launcher's name depends on the version of Python.
  for (const char* name : {"python.exe", "venvlauncher.exe", "venvlaunchert.exe"}) {
    const fs::path launcher = windows_python_ / "Lib/venv/scripts/nt" / name;
    if (!fs::exists(launcher)) continue;
    copy_file_atomically(launcher, folder / "Scripts/python.exe");
    break;
  }
  remove_tree(venv.python());
  write_file(venv.python(),
             fmt::format("#!/bin/sh\nwine={} python={}\n{}", shell_quote(wine_.string()),
                         shell_quote((folder / "Scripts/python.exe").string()),
                         embedded_file("toolchain/wine_python.sh")),
             0755);
}

void WineRunner::activate(const tools::Venv& venv, Variables& variables) const {
  const fs::path prefix = environment_.request().work / "wine";
  make_test_prefix(shared_prefix_, prefix);
  use_windows_layout(venv);
  for (const auto& [variable_name, value] : wine_variables(prefix))
    variables[variable_name] = value;
  variables["WINEPATH"] = windows_path(venv.folder() / "Scripts");
  variables["PYTHONUTF8"] = "1";
  // A server that the test started would inherit the test's pipes, and hold them open.
  run_checked({{"/bin/sh", "-c", R"("$0" cmd /c exit >/dev/null 2>&1)", wine_.string()}, variables},
              "starting wine");
}

}  // namespace felloe::runner
