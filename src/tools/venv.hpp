// A virtual environment, made and filled by uv; on Windows by Python's own venv and pip.
#pragma once

#include <string>

#include "base/process.hpp"
#include "tools/provisioner.hpp"

namespace felloe::tools {

extern const char* const venv_programs_folder;  // "bin" or "Scripts"
extern const char* const system_python_name;    // the command that starts Python 3

class Venv {
 public:
  // `variables` are those of any compiler that an install may start. Windows needs no `uv`.
  Venv(Provisioner& provisioner, fs::path uv, const fs::path& base_python, fs::path folder,
       Variables variables);

  const fs::path& folder() const { return folder_; }
  fs::path python() const;
  void activate(Variables& variables) const;

  // The same environment, whose installs see `variables` too. uv would reuse a package that another
  // compiler built, so each `toolchain` has a cache of its own.
  Venv compiling_with(Variables variables, const std::string& toolchain) const;

  // Installs the pinned versions. `target` names the Python and machine in the request for pins.
  // A requirement that is a path or a URL is installed as it stands.
  void install_pinned(const std::string& target, const Strings& requirements);
  // `pip install ARGUMENTS`
  Exit try_install(const Strings& arguments, std::string* output = nullptr) const;
  void install(const Strings& arguments) const;
  // The pip that comes with the interpreter, for users' commands.
  void add_pip() const;

 private:
  static std::string_view installer_name();
  std::optional<fs::path> bundled_pip() const;
  Command pip(const std::string& verb, const Strings& arguments) const;
  Strings solve(const Strings& requirements) const;

  Provisioner& provisioner_;
  fs::path installer_;
  fs::path folder_;
  Variables variables_;
};

void prepend_path(Variables& variables, const std::string& name, const fs::path& folder);

}  // namespace felloe::tools
