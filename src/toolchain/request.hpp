// What a job asks of its environment and its toolchains.
#pragma once

#include "recipe/build.hpp"

namespace felloe::tools {
class Provisioner;
}

namespace felloe::toolchain {

// All that decides where a job's commands run and which tools they find. It is part of the job's
// key.
struct Settings {
  Target target;
  Accelerator accelerator;
  std::optional<Interpreter> python;  // none for a job that serves all Pythons
  recipe::Environment environment;
  recipe::CodeOptions code;
  // What commands are told, as FELLOE_BUILD_ID and FELLOE_<AXIS>. Shared jobs are told nothing.
  std::string build_id;
  Variables axes;
};
FELLOE_FIELDS(Settings, target, accelerator, python, environment, code, build_id, axes)

// The Python of a job that must have one.
const Interpreter& python_of(const Settings& settings);

enum class Purpose { compile, test };

// The settings, and the folders and cores that this run of the job was given.
struct Request {
  Settings settings;
  tools::Provisioner& provisioner;
  Purpose purpose = Purpose::compile;
  fs::path work;     // the job's own folder
  fs::path source;   // the top of the copy of the source; it may not exist
  fs::path project;  // inside `source`
  fs::path recipe_folder;
  fs::path prefix;     // of the dependencies; empty where there are none
  unsigned cores = 1;  // the job's share
  unsigned compiles =
      1;                // that it may start at once; more than its share where they wait for cores
  fs::path job_server;  // empty where it has none
  std::string source_date;
  bool builds_wheel = false;  // so the project's backend decides whether CFLAGS are set
  bool for_shell = false;     // the user's shell runs here, so the job cannot start again
  bool recache = false;       // ccache must not trust its entries
  bool afresh = false;        // ccache may use only what a clean machine would find
};

}  // namespace felloe::toolchain
