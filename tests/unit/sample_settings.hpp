#pragma once

#include "toolchain/request.hpp"

namespace felloe {

// A resolved build for CPython 3.12, with GCC 14 in the conda environment.
inline toolchain::Settings sample_settings(
    std::string_view platform = "manylinux_2_28_x86_64",
    recipe::EnvironmentKind kind = recipe::EnvironmentKind::conda) {
  toolchain::Settings settings;
  settings.target = Target::from_tag(platform).value();
  settings.python = Interpreter::from_name("3.12");
  settings.environment.kind = kind;
  if (kind == recipe::EnvironmentKind::conda)
    settings.environment.compiler = recipe::Compiler{recipe::CompilerFamily::gcc, 14};
  return settings;
}

}  // namespace felloe
