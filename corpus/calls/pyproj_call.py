"""Transforms a point between two systems that PROJ has to look up in its database."""

import pyproj

x, y = pyproj.Transformer.from_crs("EPSG:4326", "EPSG:32633").transform(0, 15)
assert (round(x), round(y)) == (500_000, 0)
assert pyproj.CRS(27700).name == "OSGB36 / British National Grid"
try:
    pyproj.CRS("EPSG:1")
except pyproj.exceptions.CRSError:
    pass
else:
    raise AssertionError("PROJ found a system that does not exist")
