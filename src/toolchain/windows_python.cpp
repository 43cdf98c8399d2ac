#include "toolchain/windows_python.hpp"

#include "base/embedded.hpp"
#include "base/file.hpp"
#include "base/json.hpp"
#include "toolchain/conda_packages.hpp"

namespace felloe::toolchain {
namespace {

// "cp312-win_amd64"
std::string module_tag(const Settings& settings) {
  return python_of(settings).abi_tag() + "-" + settings.target.tag();
}

}  // namespace

tools::CondaRequest windows_python_request(const Interpreter& python) {
  return {.purpose = "winpython" + python.name(),
          .specs = {python_specification(python)},
          .subdir = "win-64",
          .title = "Python " + python.name()};
}

fs::path windows_python(tools::Provisioner& provisioner, const Interpreter& python) {
  return provisioner.prefix(windows_python_request(python));
}

std::string python_library(const Interpreter& python) {
  return "python" + python.version.text("") + (python.free_threaded ? "t" : "");
}

Strings windows_install_arguments() {
  return {"--python-platform", "x86_64-pc-windows-msvc"};
}

std::string windows_python_cmake_lines(const Request& request) {
  const Interpreter& python = python_of(request.settings);
  const fs::path home = windows_python(request.provisioner, python);
  const std::string stable = python.free_threaded ? "python3t.lib" : "python3.lib";
  const Variables facts{{"INCLUDE_DIR", (home / "include").string()},
                        {"LIBRARY", (home / "libs" / python_library(python)).string() + ".lib"},
                        {"SABI_LIBRARY", (home / "libs" / stable).string()},
                        {"SOABI", module_tag(request.settings)}};
  std::string text;
  for (const char* package : {"Python", "Python3", "PYTHON"}) {
    for (const auto& [name, value] : facts)
      text += fmt::format("set({}_{} [==[{}]==] CACHE STRING \"\" FORCE)\n", package, name, value);
    // CMake 4.4 does not work this out for a SABI_LIBRARY that it is given, and then rejects it.
    text += fmt::format("set(_{}_ABI {})\n", package, python.free_threaded ? "t" : "<none>");
  }
  return text;
}

void describe_windows_python(const Request& request, Variables& variables) {
  const Interpreter& python = python_of(request.settings);
  const fs::path home = windows_python(request.provisioner, python);
  const fs::path folder = request.work / "cross-python";
  write_file(folder / "sitecustomize.py", embedded_file("python/windows_target.py"));
  write_file(folder / "target.json", compact_json({{"tag", module_tag(request.settings)},
                                                   {"home", home.string()},
                                                   {"library", python_library(python)}}));
  variables["_PYTHON_HOST_PLATFORM"] = "win-amd64";
  variables["SETUPTOOLS_EXT_SUFFIX"] = "." + module_tag(request.settings) + ".pyd";
  tools::prepend_path(variables, "PYTHONPATH", folder);
}

void use_windows_numpy_headers(const Request& request, const tools::Venv& venv) {
  constexpr std::string_view name_start = "numpy-";
  const fs::path site =
      venv.folder() / "lib" / ("python" + python_of(request.settings).name()) / "site-packages";
  for (const auto& entry : fs::directory_iterator(site)) {
    const std::string name = entry.path().stem().string();
    if (!name.starts_with(name_start) || entry.path().extension() != ".dist-info") continue;
    const fs::path windows_copy = request.work / ("windows-" + name);
    if (fs::exists(windows_copy)) return;
    Strings options{"--quiet", "--no-deps", "--only-binary",
                    ":all:",   "--target",  windows_copy.string()};
    extend(options, windows_install_arguments());
    venv.install({.lines = {"numpy==" + name.substr(name_start.size())},
                  .options = options,
                  .trust = tools::CacheTrust::first});
    for (const auto& file : fs::recursive_directory_iterator(windows_copy / "numpy")) {
      if (file.path().extension() != ".h") continue;
      copy_file_atomically(file.path(), site / file.path().lexically_relative(windows_copy));
    }
  }
}

}  // namespace felloe::toolchain
