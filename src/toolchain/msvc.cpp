#include "toolchain/msvc.hpp"

#include "base/file.hpp"
#include "sbom/sbom.hpp"
#include "toolchain/host_compilers.hpp"

namespace felloe::toolchain {
namespace {

using recipe::CpuLevel;

Strings arch_flags(CpuLevel level) {
  switch (level) {
    case CpuLevel::avx:
      return {"/arch:AVX"};
    case CpuLevel::v3:
      return {"/arch:AVX2"};
    case CpuLevel::v4:
      return {"/arch:AVX512"};
    case CpuLevel::baseline:
    case CpuLevel::sse3:
    case CpuLevel::v2:
      break;
  }
  return {};
}

}  // namespace

MsvcFlags msvc_flags(const recipe::CodeOptions& code, Arch arch) {
  MsvcFlags flags{.compile = {"/Brepro"}, .link = {"/Brepro"}};
  extend(flags.compile, arch_flags(code.cpu_level.value_or(CpuLevel::baseline)));
  if (code.debug_info != recipe::DebugInfo::none) {
    flags.compile.emplace_back("/Z7");
    // /DEBUG changes the defaults of the next three, so they are set back.
    extend(flags.link, {"/DEBUG", "/OPT:REF", "/OPT:ICF", "/INCREMENTAL:NO", "/PDBALTPATH:%_PDB%"});
  }
  if (code.hardening) {
    extend(flags.compile, {"/GS", "/guard:cf"});
    flags.link.emplace_back("/guard:cf");
    if (arch != Arch::aarch64) flags.link.emplace_back("/CETCOMPAT");
  }
  return flags;
}

void Msvc::activate(const Request& request, Installation&, JobVariables& variables) {
  const MsvcFlags flags = msvc_flags(request.settings.code, request.settings.target.arch);
  Variables& values = variables.values();
  // The compiler reads this before its command line, so a project's own flags win.
  values["CL"] = trim(join(flags.compile, " ") + " " + values["CL"]);
  // Not LINK, which nmake overwrites with a makefile's macro of that name.
  values["_LINK_"] = trim(join(flags.link, " ") + " " + values["_LINK_"]);
  // Jobs would otherwise share one PDB server, which ends with the job that started it.
  values["_MSPDBSRV_ENDPOINT_"] = unique_name();
  // setuptools would otherwise look for a Visual Studio of its own choosing.
  if (values.contains("VCINSTALLDIR")) values.emplace("DISTUTILS_USE_SDK", "1");
}

std::vector<sbom::Package> Msvc::packages(const Installation&,
                                          const JobVariables& variables) const {
  return c_compiler_package(variables);
}

}  // namespace felloe::toolchain
