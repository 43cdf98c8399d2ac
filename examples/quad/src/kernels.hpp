// libquad_kernels: evaluates a polynomial, on a GPU where the build and the machine have one.
#pragma once

#include <string>
#include <vector>

namespace quad {

using Numbers = std::vector<double>;

// The coefficients start with the constant term.
Numbers evaluate(const Numbers& coefficients, Numbers points);

// What the compiler was asked for: "cuda12.9", "rocm" or "cpu"; and "avx2", "sse3" or "baseline".
std::string accelerator();
std::string cpu_level();

}  // namespace quad
