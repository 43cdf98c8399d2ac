// A project's PEP 517 backend, in an isolated environment.
#pragma once

#include "jobs/observation.hpp"
#include "jobs/requirements.hpp"
#include "recipe/project_facts.hpp"

namespace felloe::jobs {

class Backend {
 public:
  // Makes the virtual environment, puts it into `environment`, and installs what is declared.
  Backend(const Setup& setup, const recipe::Compile& build, environment::Environment& environment,
          const Resources& resources);

  // What the backend asks for once it has seen the project.
  void install_further_requirements();
  void build_wheel(const fs::path& output);
  // Installs what the backend asks for to make one, too.
  fs::path build_sdist(const fs::path& output);
  fs::path python() const { return venv_.python(); }
  fs::path site_packages() const { return venv_.site_packages(); }

 private:
  Strings call(const std::string& hook, const fs::path& output);
  void install(const Strings& more);

  const recipe::Compile& build_;
  environment::Environment& environment_;
  const Resources& resources_;
  Observer observer_;
  recipe::BuildSystem system_;
  tools::Venv venv_;
  Requirements requirements_;
  Strings installed_;
};

}  // namespace felloe::jobs
