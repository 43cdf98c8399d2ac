// Jobs give an environment the same values that it gives its toolchains.
#pragma once

#include "toolchain/request.hpp"

namespace felloe::environment {

using toolchain::Purpose;
using toolchain::Request;
using toolchain::Settings;

}  // namespace felloe::environment
