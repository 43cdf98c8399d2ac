// The toolchains of one build, taken through their stages together. See toolchain.hpp.
#pragma once

#include <memory>

#include "toolchain/toolchain.hpp"

namespace felloe::toolchain {

class Stack {
 public:
  explicit Stack(std::unique_ptr<Compilers> compilers);
  void push(std::unique_ptr<Toolchain> toolchain);

  const Compilers& compilers() const { return *compilers_; }
  // From the bottom up, starting with the compilers.
  const std::vector<std::unique_ptr<Toolchain>>& layers() const { return layers_; }
  const Installation& installation() const { return installation_; }

  Strings conda_specifications(const Settings& settings) const;

  // `ccache` may be empty.
  void install(const Request& request, const fs::path& ccache, JobVariables& variables);
  void configure(const Request& request, Variables& variables) const;
  void activate(const Request& request, JobVariables& variables);

  Variables fingerprint() const;
  LibrarySearch library_search() const;

 private:
  const Compilers* compilers_;
  std::vector<std::unique_ptr<Toolchain>> layers_;
  Installation installation_;
};

// Picks the toolchains, and installs nothing. Resolving has refused what none of them can build.
Stack choose_toolchains(const Settings& settings);

}  // namespace felloe::toolchain
