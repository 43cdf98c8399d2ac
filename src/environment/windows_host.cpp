#include "environment/windows_host.hpp"

#include "base/os.hpp"

namespace felloe::environment {

// Python's own venv and pip do uv's work here.
fs::path WindowsHostEnvironment::uv() const {
  return {};
}

std::string WindowsHostEnvironment::pin_target() const {
  return HostEnvironment::pin_target() + " windows";
}

LibrarySearch WindowsHostEnvironment::library_search() const {
  LibrarySearch search = HostEnvironment::library_search();
  search.dll_folders = folders_in(variables(), "PATH");
  return search;
}

// Windows programs and Visual Studio's tools need these.
Variables WindowsHostEnvironment::inherit() const {
  Variables all = HostEnvironment::inherit();
  all.merge(passed_variables(split_words(
      "SYSTEMROOT SYSTEMDRIVE WINDIR COMSPEC PATHEXT OS PROCESSOR_* NUMBER_OF_PROCESSORS USERNAME "
      "USERPROFILE HOMEDRIVE HOMEPATH APPDATA LOCALAPPDATA PROGRAMDATA ALLUSERSPROFILE "
      "PROGRAMFILES* PROGRAMW6432 COMMONPROGRAM* INCLUDE LIB LIBPATH CL _CL_ LINK _LINK_ VS* VC* "
      "WINDOWSSDK* UNIVERSALCRT* UCRTVERSION DISTUTILS_USE_SDK CUDA_PATH_*")));
  return all;
}

Strings WindowsHostEnvironment::watched_programs() const {
  Strings programs = HostEnvironment::watched_programs();
  extend(programs, {"cl", "link", "clang-cl", "lld-link", "python"});
  return programs;
}

void WindowsHostEnvironment::before_setup() {
  for (const char* name : {"TEMP", "TMP"})
    variables()[name] = native_spelling(request().work / "tmp");
  variables()["PYTHONIOENCODING"] = "utf-8";  // the logs are UTF-8
}

}  // namespace felloe::environment
