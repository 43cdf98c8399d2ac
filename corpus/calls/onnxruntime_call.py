import numpy
import onnxruntime
from onnxruntime.datasets import get_example

session = onnxruntime.InferenceSession(get_example("sigmoid.onnx"))
x = numpy.linspace(-3, 3, 60, dtype=numpy.float32).reshape(3, 4, 5)
(y,) = session.run(None, {"x": x})
assert numpy.allclose(y, 1 / (1 + numpy.exp(-x)), atol=1e-6)
