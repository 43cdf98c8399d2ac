// Tests the libraries without Python.
#include <cmath>
#include <iostream>

#include "integrate.hpp"

int main() {
  const double area = quad::integrate({0, 0, 3}, 0, 2);
  std::cout << quad::accelerator() << ": " << area << '\n';
  return std::abs(area - 8) < 1e-12 ? 0 : 1;
}
