// The files in the recipe's folder that another machine would have too. They are chosen as the
// source's are, so what git ignores is not among them unless `source.include` names it.
#pragma once

#include "run/project.hpp"

namespace felloe::run {

class RecipeFiles {
 public:
  RecipeFiles(Project& project, const recipe::Build& build);

  std::string key() const;
  // Stores them, less the recipe itself and the keys that sign, and gives the tree's digest.
  std::string save() const;

 private:
  const recipe::Recipe& recipe_;
  const recipe::Build& build_;
  SourceState& state_;
};

}  // namespace felloe::run
