// Where a job's commands run: the variables that they see, and the tools that those lead to.
//
// Variables come in layers: the kind's own, felloe's, the set-up script's, then the step's. Inside
// a container this class sees the image as a host (see container.hpp).
#pragma once

#include <set>

#include "base/process.hpp"
#include "recipe/build.hpp"
#include "tools/provisioner.hpp"
#include "tools/venv.hpp"

namespace felloe::environment {

enum class Purpose { compile, test };

struct Request {
  const recipe::Build& build;
  tools::Provisioner& provisioner;
  Purpose purpose = Purpose::compile;
  fs::path work;     // the job's own folder
  fs::path source;   // the top of the copy of the source; it may not exist
  fs::path project;  // inside `source`
  fs::path recipe_folder;
  fs::path prefix;  // of the dependencies; empty where there are none
  unsigned cores = 1;
  std::string source_date;
  bool recache = false;  // ccache must not trust its entries
};

// What compiling and repairing need to know beyond the variables.
struct Toolchain {
  bool hermetic = false;
  fs::path wrappers;
  fs::path ccache;   // empty where it is off
  fs::path toolkit;  // CUDA or ROCm
  fs::path packages;
  std::vector<fs::path> include_folders;
  std::vector<fs::path> library_folders;
  std::vector<fs::path> conda_prefixes;
  fs::path meson_cross_file;
};

class Environment {
 public:
  explicit Environment(Request request);

  const Request& request() const { return request_; }
  const recipe::Build& build() const { return request_.build; }
  const Toolchain& toolchain() const { return toolchain_; }
  Variables& variables() { return variables_; }
  const Variables& variables() const { return variables_; }

  // Sets a variable unless the set-up script has set or unset it.
  void offer(const std::string& name, const std::string& value);
  // A step's `env`. Values may hold placeholders.
  void add(const Variables& env);
  // Call it once the variables are final: they may name the compilers of a host.
  void wrap_compilers();

  void name_path(const std::string& placeholder, const fs::path& path) {
    placeholders_[placeholder] = path;
  }
  std::string expand(std::string_view text) const;
  // Expanded, and taken from the recipe's folder where it is relative.
  fs::path path(std::string_view text) const;

  // Runs each in a shell of its own, and throws "WHAT exited with ..." at the first that fails.
  void run(const Strings& commands, std::string_view what, const fs::path& folder) const;
  std::optional<fs::path> find(const std::string& program) const;

  fs::path python() const;  // the build's, for this machine
  tools::Venv make_venv(const fs::path& base_python, const fs::path& folder) const;

  // Digests, by name, of what a host or a set-up script contributes to a build.
  Variables fingerprint() const;
  void check_minimum_versions() const;

 private:
  void add_own_variables();
  void source_setup();

  Request request_;
  Toolchain toolchain_;
  Variables variables_;
  Variables placeholders_;
  Variables inherited_;  // from the host and its modules
  std::set<std::string> touched_by_setup_;
};

// This process's variables that the names or globs select.
Variables passed_variables(const Strings& patterns);

// The file that `environment.setup` names; nothing where it is shell text.
std::optional<fs::path> setup_file(const std::string& setup, const fs::path& project,
                                   const fs::path& recipe_folder);

}  // namespace felloe::environment
