import unittest

import quad


class Integrate(unittest.TestCase):
    def test_powers(self):
        for degree in range(12):
            exact = (3 ** (degree + 1) - 1) / (degree + 1)
            self.assertAlmostEqual(quad.integrate([0] * degree + [1], 1, 3) / exact, 1, places=12)

    def test_an_exception_crosses_the_libraries(self):
        with self.assertRaisesRegex(ValueError, "needs a coefficient"):
            quad.integrate([], 0, 1)
