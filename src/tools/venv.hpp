// A virtual environment, made and filled by uv; on Windows by Python's own venv and pip.
//
// Requirements reach the installer in files and indexes in variables, never as arguments, since
// any of them may hold a password.
#pragma once

#include <string>

#include "base/file.hpp"
#include "base/process.hpp"
#include "tools/pip.hpp"
#include "tools/provisioner.hpp"

namespace felloe::tools {

extern const char* const venv_programs_folder;  // "bin" or "Scripts"
extern const char* const system_python_name;    // the command that starts Python 3

// How far the installer may trust its cache while the index answers.
enum class CacheTrust {
  first,       // hashes say what is wanted, so the index is asked only for what the cache lacks
  revalidate,  // the index says what is newest
  none,
};

struct Installation {
  Strings lines;  // of a requirement file
  Strings pins;   // the versions and hashes that those must come out as
  Strings options;
  CacheTrust trust = CacheTrust::revalidate;
  // uv takes what it has cached for a local file or folder of the same name, even after an edit.
  // These make it look again at every package, or at the named ones.
  bool renews_all = false;
  Strings renewed;
};

class Venv {
 public:
  // `variables` are those of any compiler that an install may start. Windows needs no `uv`.
  Venv(Provisioner& provisioner, fs::path uv, const fs::path& base_python, fs::path folder,
       Variables variables);

  const fs::path& folder() const { return folder_; }
  fs::path python() const;
  fs::path site_packages() const;
  void activate(Variables& variables) const;
  const Variables& variables() const { return variables_; }

  // The same environment, whose installs see `variables` too. uv would reuse a package that another
  // compiler built, so each `toolchain` has a cache of its own.
  Venv compiling_with(Variables variables, const std::string& toolchain) const;

  // Has pip read its settings and `lines`, which may be none. Later installs use the indexes that
  // it found, and start relative paths at `project`. Nothing where there is no pip.
  std::optional<PipAnswer> consult_pip(const Strings& lines, const fs::path& project);
  const PipAnswer& pip_answer() const { return pip_; }

  // The versions and hashes of the packages that `lines` need from indexes.
  Strings solve(const Strings& lines) const;
  // Where the index is down, what the cache has is installed. Adds what was said to `output`.
  Exit try_install(const Installation& installation, std::string& output) const;
  void install(const Installation& installation) const;
  // With no requirement of its own, and in place of any other version.
  void install_wheel(const fs::path& wheel, const Strings& options) const;
  // The pip that comes with the interpreter, for users' commands.
  void add_pip() const;

  // Logs `output`, and throws an error about `action` with the hint that fits.
  [[noreturn]] void throw_failure(std::string_view action, const Exit& exit,
                                  const std::string& output) const;

 private:
  static std::string_view installer_name();
  std::optional<fs::path> bundled_pip() const;
  Command pip(const std::string& verb, const Strings& arguments) const;
  std::string index_hint() const;
  Exit run_installer(Command command, CacheTrust trust, std::string& output) const;

  Provisioner& provisioner_;
  fs::path installer_;
  fs::path folder_;
  Variables variables_;
  fs::path project_ = folder_;
  PipAnswer pip_;
};

// For an environment that belongs to no build: uv, where this system uses it, and a Python.
std::pair<fs::path, fs::path> programs_for_own_venv(Provisioner& provisioner);

// A requirement file that goes with this object.
class RequirementFile {
 public:
  RequirementFile(const fs::path& parent, const Strings& lines);
  fs::path path() const { return folder_.path() / "requirements.txt"; }

 private:
  TempDir folder_;
};

// The URL of an absolute path.
std::string file_url(const fs::path& path);
// A path or URL as the argument of `-r` or `-c` in a requirement file or for uv, where a space
// would end it.
std::string file_argument(const std::string& location);

void prepend_path(Variables& variables, const std::string& name, const fs::path& folder);

}  // namespace felloe::tools
