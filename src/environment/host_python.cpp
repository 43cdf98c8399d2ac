#include "environment/host_python.hpp"

#include "base/error.hpp"
#include "base/process.hpp"

namespace felloe::environment {
namespace {

struct InstalledPython {
  Interpreter interpreter;
  fs::path program;  // the real one, behind any shim or virtual environment
};

// Nothing where the program is no CPython, or does not run.
std::optional<InstalledPython> identify(const fs::path& program, const Variables& variables) {
  const std::string code =
      "import os, sys\nassert sys.implementation.name == 'cpython'\n"
      "free = 't' in getattr(sys, 'abiflags', '') or 'free-threading' in sys.version\n"
      "print('%d.%d' % sys.version_info[:2] + 't' * free, "
      "os.path.realpath(sys.executable))";
  const CapturedOutput output =
      run_captured({{program, "-I", "-X", "utf8", "-c", code}, variables});
  const auto parts = split_once(trim(output.out), " ");
  if (!output.exit.ok() || !parts) return std::nullopt;
  const auto interpreter = Interpreter::from_name(parts->first);
  if (!interpreter) return std::nullopt;
  return InstalledPython{*interpreter, fs::path(parts->second)};
}

// `name` is a command or a path.
InstalledPython identify_named(const Environment& environment, const std::string& name) {
  const std::string command = contains(name, "/") ? environment.path(name).string() : name;
  if (const auto program = environment.find(command)) {
    if (const auto python = identify(*program, environment.variables())) return *python;
  }
  throw Error(fmt::format("there is no CPython that runs as {}", name),
              python_hint(environment, "one"));
}

}  // namespace

std::string python_hint(const Environment& environment, std::string_view value) {
  return fmt::format("set environment.python to {}{}", value,
                     environment.offers_conda_python() ? ", or to \"conda\"" : "");
}

std::optional<fs::path> find_host_python(const Environment& environment) {
  const Interpreter& wanted = python_of(environment.settings());
  const std::string& named = environment.settings().environment.python;
  if (!named.empty()) {
    const InstalledPython python = identify_named(environment, named);
    if (python.interpreter != wanted) {
      fail("environment.python: {} is Python {}, not {}", python.program, python.interpreter.name(),
           wanted.name());
    }
    return python.program;
  }
  std::vector<fs::path> folders = folders_in(environment.variables(), "PATH");
  // The manylinux and musllinux images keep their Pythons here.
  folders.insert(folders.begin(),
                 fmt::format("/opt/python/{}-{}/bin", wanted.python_tag(), wanted.abi_tag()));
  const Strings names{"python" + wanted.name(), "python3", "python"};
  for (const fs::path& folder : folders) {
    for (const std::string& name : names) {
      const auto program = find_program(name, folder);
      if (!program) continue;
      const auto python = identify(*program, environment.variables());
      if (python && python->interpreter == wanted) return python->program;
    }
  }
  return std::nullopt;
}

Interpreter own_python(const Environment& environment) {
  const std::string& named = environment.settings().environment.python;
  return identify_named(environment, named.empty() ? environment.python_command() : named)
      .interpreter;
}

}  // namespace felloe::environment
