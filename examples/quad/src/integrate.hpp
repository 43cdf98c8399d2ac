// libquad_core: integrates polynomials.
#pragma once

#include "kernels.hpp"

namespace quad {

// Throws std::invalid_argument where there is no coefficient.
double integrate(const Numbers& coefficients, double from, double to);

}  // namespace quad
