// Visual C++, where felloe itself runs on Windows. No script can stand in for a compiler there, so
// the flags go into the variables that cl.exe and link.exe read themselves.
#pragma once

#include "toolchain/toolchain.hpp"

namespace felloe::toolchain {

class Msvc : public Compilers {
 public:
  void activate(const Request& request, Installation& installation,
                JobVariables& variables) override;
  bool maps_work_folder() const override { return false; }
  std::vector<sbom::Package> packages(const Installation& installation,
                                      const JobVariables& variables) const override;
};

struct MsvcFlags {
  Strings compile, link;
};

MsvcFlags msvc_flags(const recipe::CodeOptions& code, Arch arch);

}  // namespace felloe::toolchain
