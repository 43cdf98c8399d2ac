#include "runner/old_glibc.hpp"

#include "base/error.hpp"
#include "base/interrupt.hpp"
#include "base/log.hpp"

namespace felloe::runner {
namespace {

tools::Venv with_build_compilers(environment::Request request, const tools::Venv& venv) {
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

OldGlibcRunner::OldGlibcRunner(const environment::Environment& environment)
    : environment_(environment),
      runtime_(install_old_runtime(environment.request().provisioner, environment.settings())) {}

// What the machine's own compiler makes would need the machine's glibc.
tools::Venv OldGlibcRunner::for_compiling(const tools::Venv& venv) const {
  if (!environment_.toolchains().compilers().targets_oldest_libc()) return venv;
  try {
    return with_build_compilers(environment_.request(), venv);
  } catch (const Error& error) {
    check_interrupt();
    log_line(fmt::format("warning: requirements with no wheel get this machine's compilers: {}",
                         error.what()));
    return venv;
  }
}

void OldGlibcRunner::activate(const tools::Venv& venv, Variables&) const {
  // The other names of the interpreter are links to this one.
  runtime_.write_interpreter(venv.python());
}

}  // namespace felloe::runner
