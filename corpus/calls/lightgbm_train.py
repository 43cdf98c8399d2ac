import sys

import lightgbm
import numpy

x = numpy.random.default_rng(0).random((2000, 4))
y = x[:, 0] > x[:, 1]
settings = {"objective": "binary", "device": sys.argv[1], "verbose": -1}
model = lightgbm.train(settings, lightgbm.Dataset(x, y), num_boost_round=30)
assert ((model.predict(x) > 0.5) == y).mean() > 0.97
