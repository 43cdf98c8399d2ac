#include "runner/old_glibc.hpp"

#include "runner/build_compilers.hpp"

namespace felloe::runner {

OldGlibcRunner::OldGlibcRunner(const environment::Environment& environment)
    : environment_(environment),
      runtime_(install_old_runtime(environment.request().provisioner, environment.settings())) {}

tools::Venv OldGlibcRunner::for_compiling(const tools::Venv& venv) const {
  return with_build_compilers(environment_, venv);
}

void OldGlibcRunner::activate(const tools::Venv& venv, Variables&) const {
  // The other names of the interpreter are links to this one.
  runtime_.write_interpreter(venv.python());
}

}  // namespace felloe::runner
