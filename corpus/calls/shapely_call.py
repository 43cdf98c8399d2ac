"""Computes with GEOS, which writes numbers through streams and reports errors by exceptions."""

import shapely

square = shapely.box(0, 0, 2, 2).intersection(shapely.from_wkt("POLYGON ((1 1,3 1,3 3,1 3,1 1))"))
assert square.area == 1
assert shapely.to_wkt(square.centroid) == "POINT (1.5 1.5)"
try:
    shapely.from_wkt("POINT (one two)")
except shapely.errors.GEOSException as error:
    assert "ParseException" in str(error)
else:
    raise AssertionError("GEOS took a word for a number")
