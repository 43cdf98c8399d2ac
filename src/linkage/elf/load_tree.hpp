// The libraries that one ELF file of this machine would load, as `felloe lddtree` shows them.
#pragma once

#include "base/json.hpp"
#include "linkage/options.hpp"

namespace felloe::linkage {

struct LoadTree {
  std::string text;
  Json json;
};

// Throws unless the file is a library or program for an architecture that has policies.
LoadTree describe_load(const std::string& path, const SearchOptions& search);

}  // namespace felloe::linkage
