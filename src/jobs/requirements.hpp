// Installs the Python requirements of a job, and makes all that they came from an input of it.
//
// uv gets requirement files whole. It does not say which files it read, and it ranks a file's index
// below the user's, so pip reads them first and says both. What was installed from a path or a URL
// is learnt afterwards, from each package's direct_url.json.
#pragma once

#include "jobs/observation.hpp"
#include "tools/venv.hpp"
#include "wheel/wheel.hpp"

namespace felloe::jobs {

// The lines of a requirement file that say what the entries of a recipe's `requires` say.
Strings requirement_lines(const Strings& entries, const environment::Environment& environment,
                          const Resources& resources);
// The same for another machine. `find_file` spells the name of a requirement file for such a line.
Strings requirement_lines(const Strings& entries,
                          const std::function<std::string(const std::string&)>& expand,
                          const std::function<std::string(const std::string&)>& find_file);

// Whether it names a package of an index and nothing else. "a.whl" is a valid name, but a file.
bool names_only_a_package(const std::string& line);
// Whether an entry of `requires` may be a relative path, or a file that holds one.
bool may_name_project_files(const std::string& entry);

// The lines that ask an index for something, as a request for pins lists them.
Strings named_requirements(const std::vector<tools::RequirementLine>& lines);

// Where a package that came from no index came from.
struct Origin {
  std::string url;
  std::optional<fs::path> path;  // on this machine
  bool is_fixed = false;         // a commit or a hash says what it holds

  static Origin of_url(const std::string& url);
};

class Requirements {
 public:
  Requirements(tools::Venv& venv, const Setup& setup, const Resources& resources)
      : venv_(venv), observer_(setup, resources), resources_(resources) {}

  // Installs the remembered or locked versions. `target` names the Python and the machine in the
  // request for them. A later call may add to the lines of an earlier one.
  void install_pinned(const std::string& target, const Strings& lines);

  // Installs the newest versions of `lines` and of what `wheels` require, the first with `extras`.
  // A line that names that one's project means the wheel. Only the wheels' metadata is installed.
  // `linked` has versions by name, which hold unless `lines` or a constraint ask for another.
  // `compiling` gives the environment for a requirement that has no wheel.
  void install_for_test(const Strings& lines, const std::vector<wheel::Wheel>& wheels,
                        const Strings& extras, const Variables& linked, const Strings& options,
                        const std::function<tools::Venv()>& compiling);

  // Installs these and what they require, at the `versions` that are given by name. Where those are
  // not to be had as wheels, it installs `lines` alone. `options` say where.
  void install_for_repair(const Strings& lines, const Variables& versions, const Strings& options,
                          const fs::path& site);

 private:
  void read(const Strings& lines);
  Strings with_constraints(Strings lines) const;
  bool has_direct_lines() const;
  bool reaches_local_files() const;
  tools::CacheTrust cache_trust(tools::CacheTrust usual) const;
  std::string own_settings() const;
  bool is_own_project(const tools::RequirementLine& line, const wheel::Wheel& wheel) const;
  std::vector<fs::path> local_files_of(const Strings& pins) const;
  void observe_installed(const fs::path& site, bool is_pinned);
  void observe(const Origin& origin);

  tools::Venv& venv_;
  Observer observer_;
  const Resources& resources_;
  std::vector<tools::RequirementLine> lines_;
  bool has_installed_ = false;
  Strings installed_pins_;
  std::set<std::string> observed_urls_;
};

}  // namespace felloe::jobs
