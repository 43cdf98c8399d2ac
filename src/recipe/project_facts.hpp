// What a project's files say of it, read without running any of its code.
#pragma once

#include "base/format.hpp"
#include "base/text.hpp"

namespace felloe::recipe {

struct BuildSystem {
  std::string backend = "setuptools.build_meta:__legacy__";
  Strings required{"setuptools>=40.8.0"};
  Strings backend_path;
};

BuildSystem read_build_system(const fs::path& project);

// Each is empty where it is not stated.
struct ProjectFacts {
  std::string version;
  std::string requires_python;
  std::string branch;
  bool mentions_stable_abi = false;
  bool mentions_fortran = false;
};

ProjectFacts read_project_facts(const fs::path& project);

}  // namespace felloe::recipe
