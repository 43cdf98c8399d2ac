#include "environment/msvc.hpp"

#include "base/file.hpp"
#include "base/os.hpp"
#include "recipe/values.hpp"

namespace felloe::environment {

Variables windows_host_variables() {
  return passed_variables(split_words(
      "SYSTEMROOT SYSTEMDRIVE WINDIR COMSPEC PATHEXT OS PROCESSOR_* NUMBER_OF_PROCESSORS USERNAME "
      "USERPROFILE HOMEDRIVE HOMEPATH APPDATA LOCALAPPDATA PROGRAMDATA ALLUSERSPROFILE "
      "PROGRAMFILES* "
      "PROGRAMW6432 COMMONPROGRAM* INCLUDE LIB LIBPATH CL _CL_ LINK _LINK_ VS* VC* WINDOWSSDK* "
      "UNIVERSALCRT* UCRTVERSION DISTUTILS_USE_SDK CUDA_PATH_*"));
}

void add_windows_variables(const Request& request, Variables& variables) {
  variables["TEMP"] = variables["TMP"] = native_spelling(request.work / "tmp");
  variables["PYTHONIOENCODING"] = "utf-8";  // as the logs are
}

void add_msvc_flags(const Request& request, Variables& variables) {
  const recipe::Build& build = request.build;
  static const Variables levels{
      {"avx", "/arch:AVX"}, {"x86-64-v3", "/arch:AVX2"}, {"x86-64-v4", "/arch:AVX512"}};
  Strings compile{"/Brepro"}, link{"/Brepro"};
  const auto level = levels.find(recipe::parse_cpu_level(build.compile.cpu_level).name);
  if (level != levels.end()) compile.push_back(level->second);
  if (build.symbols.level != "none") {
    compile.emplace_back("/Z7");
    // /DEBUG alone would turn the three others off.
    extend(link, {"/DEBUG", "/OPT:REF", "/OPT:ICF", "/INCREMENTAL:NO", "/PDBALTPATH:%_PDB%"});
  }
  if (build.compile.hardening) {
    extend(compile, {"/GS", "/guard:cf"});
    link.emplace_back("/guard:cf");
    if (build.platform != "win_arm64") link.emplace_back("/CETCOMPAT");
  }
  // These come before a command line's own flags, which so have the last word.
  variables["CL"] = trim(join(compile, " ") + " " + variables["CL"]);
  variables["LINK"] = trim(join(link, " ") + " " + variables["LINK"]);
  // Jobs would otherwise share one PDB server, which ends with the job that started it.
  variables["_MSPDBSRV_ENDPOINT_"] = unique_name();
  // setuptools would otherwise look for a Visual Studio of its own choosing.
  if (variables.contains("VCINSTALLDIR")) variables.emplace("DISTUTILS_USE_SDK", "1");
}

}  // namespace felloe::environment
