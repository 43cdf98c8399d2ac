// What a project's files say of it, read without running any of its code.
#pragma once

#include "recipe/node.hpp"

namespace felloe::recipe {

struct BuildSystem {
  std::string backend = "setuptools.build_meta:__legacy__";
  Strings required{"setuptools>=40.8.0"};
  Strings backend_path;
  std::string stable_abi;  // the Python tag at which scikit-build-core is told to begin using it
};

BuildSystem read_build_system(const fs::path& project);

// Each is empty where it is not stated.
struct ProjectFacts {
  std::string version;
  std::string requires_python;
  std::string branch;
  bool enables_fortran = false;  // in its top CMakeLists.txt or meson.build
  bool uses_rust = false;
  Strings tags;  // of its commit
  bool is_scheduled = false;
};

ProjectFacts read_project_facts(const fs::path& project);

// That one fact, for a caller that has parsed the project's pyproject.toml already.
std::string read_requires_python(const fs::path& project, const Node& pyproject);

}  // namespace felloe::recipe
