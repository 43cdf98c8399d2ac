#include "integrate.hpp"

#include <gauss.h>

#include <numeric>
#include <stdexcept>

namespace quad {

double integrate(const Numbers& coefficients, double from, double to) {
  if (coefficients.empty()) throw std::invalid_argument("a polynomial needs a coefficient");
  const int count = static_cast<int>(coefficients.size() + 1) / 2;
  Numbers nodes(count);
  Numbers weights(count);
  gauss_legendre(count, nodes.data(), weights.data());

  const double half = (to - from) / 2;
  for (double& node : nodes) node = from + half * (node + 1);
  const Numbers values = evaluate(coefficients, nodes);
  return half * std::inner_product(values.begin(), values.end(), weights.begin(), 0.0);
}

}  // namespace quad
