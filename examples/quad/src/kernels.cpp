// The C++ compiler, nvcc or hipcc compiles this file.
#include "kernels.hpp"

#include <algorithm>

#if defined(__HIP__)
#include <hip/hip_runtime.h>
#define GPU(name) hip##name
#elif defined(__CUDACC__)
#define GPU(name) cuda##name
#else
#define __host__
#define __device__
#endif

namespace quad {
namespace {

__host__ __device__ double horner(const double* coefficients, int count, double x) {
  double value = 0;
  while (count > 0) value = value * x + coefficients[--count];
  return value;
}

#ifdef GPU
// `data` holds the coefficients, then the points.
__global__ void evaluate_kernel(double* data, int count) {
  double* point = data + count + blockIdx.x;
  *point = horner(data, count, *point);
}

bool evaluate_on_gpu(const Numbers& coefficients, Numbers& points) {
  double* data = nullptr;
  const std::size_t bytes = (coefficients.size() + points.size()) * sizeof(double);
  if (GPU(MallocManaged)(&data, bytes) != GPU(Success)) return false;
  double* results = std::copy(coefficients.begin(), coefficients.end(), data);
  std::copy(points.begin(), points.end(), results);
  evaluate_kernel<<<points.size(), 1>>>(data, coefficients.size());
  const bool ran = GPU(GetLastError)() == GPU(Success) && GPU(DeviceSynchronize)() == GPU(Success);
  if (ran) std::copy_n(results, points.size(), points.begin());
  static_cast<void>(GPU(Free)(data));
  return ran;
}
#endif

}  // namespace

Numbers evaluate(const Numbers& coefficients, Numbers points) {
#ifdef GPU
  if (evaluate_on_gpu(coefficients, points)) return points;
#endif
  for (double& x : points) x = horner(coefficients.data(), coefficients.size(), x);
  return points;
}

std::string accelerator() {
#if defined(__HIP__)
  return "rocm";
#elif defined(__CUDACC__)
  return "cuda" + std::to_string(__CUDACC_VER_MAJOR__) + "." + std::to_string(__CUDACC_VER_MINOR__);
#else
  return "cpu";
#endif
}

std::string cpu_level() {
#if defined(__AVX2__)
  return "avx2";
#elif defined(__SSE3__)
  return "sse3";
#else
  return "baseline";
#endif
}

}  // namespace quad
