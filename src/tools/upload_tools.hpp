// twine, and the libraries that PyPI validates uploads with, in an environment of the cache.
#pragma once

#include "base/json.hpp"
#include "tools/provisioner.hpp"

namespace felloe::tools {

class UploadTools {
 public:
  // Installs them from the user's package index, unless that was done this week. PyPI gains
  // classifiers and licences all the time, so an older install would refuse what it takes.
  explicit UploadTools(const Strings& more_requirements = {});

  fs::path program(const std::string& name) const;
  // Runs a script of data/python, and gives the JSON that it prints.
  Json ask(const std::string& script, const Strings& arguments) const;

 private:
  fs::path install(const Strings& requirements);

  Provisioner provisioner_;
  std::pair<fs::path, fs::path> programs_;  // uv and Python
  fs::path folder_;
};

}  // namespace felloe::tools
