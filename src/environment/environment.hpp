// Where a job's commands run: the variables that they see, and the tools that those lead to.
//
// Variables come in layers, and a later one wins: the kind's own, the toolchains', those that the
// recipe passes, felloe's, the set-up script's, then the step's. This class lays them down in that
// order. To add a kind, derive from it and name the new class in choose.cpp.
#pragma once

#include <memory>

#include "environment/sandbox.hpp"
#include "environment/settings.hpp"
#include "toolchain/stack.hpp"
#include "tools/provisioner.hpp"
#include "tools/venv.hpp"

namespace felloe::environment {

using toolchain::folders_in;
using toolchain::LibrarySearch;

class Environment {
 public:
  explicit Environment(Request request);
  virtual ~Environment() = default;

  // Lays the variables down, as far as the set-up script's. open_environment() calls it.
  void open();

  const Request& request() const { return request_; }
  const Settings& settings() const { return request_.settings; }
  const toolchain::Stack& toolchains() const { return toolchains_; }
  Variables& variables() { return variables_.values(); }
  const Variables& variables() const { return variables_.values(); }

  // Sets a variable unless the set-up script has set or unset it.
  void offer(const std::string& name, const std::string& value) { variables_.offer(name, value); }
  // A step's `env`. Values may hold placeholders.
  void add(const Variables& env);
  // Call it once the variables are final: they may name the compilers of a host.
  virtual void wrap_compilers() = 0;

  void name_path(const std::string& placeholder, const fs::path& path) {
    variables_.set_placeholder(placeholder, path);
  }
  std::string expand(std::string_view text) const { return variables_.expand(text); }
  // Expanded, and taken from the recipe's folder where it is relative.
  fs::path path(std::string_view text) const { return variables_.path(text); }

  // Runs each in a shell of its own, and throws "WHAT exited with ..." at the first that fails.
  void run(const Strings& commands, std::string_view what, const fs::path& folder) const;
  // Where `environment.confine` is on.
  const std::optional<Sandbox>& sandbox() const { return sandbox_; }
  std::optional<fs::path> find(const std::string& program) const {
    return variables_.find(program);
  }

  virtual fs::path python() const = 0;  // the build's, for this machine
  // The command for the environment's own Python, and whether conda-forge's can replace that.
  virtual std::string python_command() const { return "python3"; }
  virtual bool offers_conda_python() const { return true; }
  virtual fs::path uv() const;  // installs it, where the environment has none
  tools::Venv make_venv(const fs::path& base_python, const fs::path& folder) const;

  // Digests, by name, of what a host or a set-up script contributes to a build.
  virtual Variables fingerprint() const;
  void check_minimum_versions(const Variables& minimum_versions) const;

  // For the build's virtual environment.
  // Names the Python and the machine in a request for pins. Lock files hold this text.
  virtual std::string pin_target() const;
  // After each install of build requirements, where their files must describe the target.
  void adapt_requirements(const tools::Venv& venv) const;
  // After the first one: makes a native Python describe the target's to build backends.
  void describe_target_python();
  // Config settings that carry the variant to a backend; the recipe's own go after them.
  recipe::Options backend_settings(const std::string& backend, const fs::path& build_folder,
                                   bool keeps_folder) const;

  // For finishing a wheel.
  virtual LibrarySearch library_search() const;
  // The folders whose libraries stay where they are, as a module stack's do for a `linux` wheel.
  // `linked` are those that the build's linker was given.
  virtual std::vector<fs::path> site_folders(const std::vector<fs::path>& linked) const;
  // The installer's arguments for getting wheels of the target's system; mostly none.
  Strings target_install_arguments() const;
  std::vector<sbom::Package> toolchain_packages() const;
  // Whether compilers record the job's folder as `recorded_work_folder` in debug information.
  bool maps_work_folder() const;

  // For a test: the build's libraries must not stand in for any that the wheel lacks.
  virtual void hide_build_libraries();

 protected:
  void activate_toolchains() { toolchains_.activate(request_, variables_); }

 private:
  // The first layer of variables.
  virtual Variables starting_variables() = 0;
  // Takes the user's PATH, where the recipe passes it. The toolchains must stay in front.
  virtual void pass_path(const std::string& path) = 0;
  // The kind's last changes before the set-up script runs.
  virtual void before_setup() {}
  // Whether it needs nothing of the machine's /usr/local, so that commands can have an empty one.
  virtual bool can_hide_usr_local() const { return false; }
  // A program that felloe itself runs here, such as uv; nothing where none can run.
  virtual std::optional<fs::path> find_utility(const std::string& name) const = 0;
  // Empty where there is none.
  virtual fs::path find_ccache() const;

  void add_passed_variables();
  void add_indexes();
  void source_setup();

  Request request_;
  toolchain::Stack toolchains_;
  toolchain::JobVariables variables_;
  std::optional<Sandbox> sandbox_;
};

// Picks the implementation, and opens nothing.
std::unique_ptr<Environment> choose_environment(Request request);
// Picks it, installs its tools, and sources the set-up script.
std::unique_ptr<Environment> open_environment(Request request);

// What can be said of an environment without opening it.
struct Description {
  bool is_pinned = false;     // pins alone decide its tools, so the machine need not be looked at
  bool in_container = false;  // each job starts itself again inside an image; see container.hpp
  Strings actions;            // what opening it does, for plans
};
Description describe(const Settings& settings);

// The Python of a host or modules environment, for a matrix that names none.
Interpreter own_python(const Environment& environment);

// This process's variables that the names or globs select.
Variables passed_variables(const Strings& patterns);

// The file that `environment.setup` names; nothing where it is shell text.
std::optional<fs::path> setup_file(const std::string& setup, const fs::path& project,
                                   const fs::path& recipe_folder);

}  // namespace felloe::environment
