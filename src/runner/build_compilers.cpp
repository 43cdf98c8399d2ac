#include "runner/build_compilers.hpp"

#include "base/error.hpp"
#include "base/interrupt.hpp"
#include "base/log.hpp"

namespace felloe::runner {
namespace {

tools::Venv compiling_as(environment::Request request, const tools::Venv& venv) {
  request.purpose = environment::Purpose::compile;
  request.builds_wheel = true;
  request.prefix.clear();
  request.source_date.clear();
  request.settings.code.ccache = false;
  request.settings.code.debug_info = recipe::DebugInfo::none;
  const auto compiling = environment::open_environment(std::move(request));
  const toolchain::Installation& installation = compiling->toolchains().installation();
  // Nothing repairs these modules, so they find the toolchain's libraries where those are.
  for (const fs::path& folder : installation.library_folders)
    compiling->variables()["LDFLAGS"] += " " + shell_quote("-Wl,-rpath," + folder.string());
  return venv.compiling_with(compiling->variables(),
                             store::short_key(installation.wrappers.string()));
}

}  // namespace

tools::Venv with_build_compilers(const environment::Environment& environment,
                                 const tools::Venv& venv) {
  if (!environment.toolchains().compilers().targets_oldest_libc()) return venv;
  try {
    return compiling_as(environment.request(), venv);
  } catch (const Error& error) {
    check_interrupt();
    log_line(fmt::format("warning: requirements with no wheel get this machine's compilers: {}",
                         error.what()));
    return venv;
  }
}

}  // namespace felloe::runner
