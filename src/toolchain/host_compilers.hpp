// The GCC or Clang that is on PATH: the host's, a module stack's or an image's.
#pragma once

#include "toolchain/toolchain.hpp"

namespace felloe::toolchain {

class HostCompilers : public Compilers {
 public:
  void configure(const Request& request, const Installation& installation,
                 Variables& variables) const override;
  std::string cmake_lines(const Request& request, const Installation& installation) const override;
  void activate(const Request& request, Installation& installation,
                JobVariables& variables) override;
  std::vector<sbom::Package> packages(const Installation& installation,
                                      const JobVariables& variables) const override;
};

// The first program of that name on PATH that is not one of ccache's links, which would call the
// wrappers again.
std::optional<fs::path> find_compiler(const std::string& name, const Variables& variables);

// The compiler that CC names, or else `cc`, for the SBOM. Empty where there is none.
std::vector<sbom::Package> c_compiler_package(const JobVariables& variables);

}  // namespace felloe::toolchain
