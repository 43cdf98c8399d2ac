#define PY_SSIZE_T_CLEAN
#include <Python.h>

#include <exception>

#include "integrate.hpp"

namespace {

PyObject* integrate(PyObject* /*module*/, PyObject* arguments) {
  PyObject* list = nullptr;
  double from = 0;
  double to = 0;
  if (!PyArg_ParseTuple(arguments, "O!dd", &PyList_Type, &list, &from, &to)) return nullptr;
  try {
    quad::Numbers coefficients;
    for (Py_ssize_t i = 0; i < PyList_Size(list); ++i) {
      coefficients.push_back(PyFloat_AsDouble(PyList_GetItem(list, i)));
      if (PyErr_Occurred()) return nullptr;
    }
    return PyFloat_FromDouble(quad::integrate(coefficients, from, to));
  } catch (const std::exception& error) {
    PyErr_SetString(PyExc_ValueError, error.what());
    return nullptr;
  }
}

PyObject* built_for(PyObject* /*module*/, PyObject* /*arguments*/) {
  return Py_BuildValue("ss", quad::accelerator().c_str(), quad::cpu_level().c_str());
}

PyMethodDef methods[] = {
    {"integrate", integrate, METH_VARARGS, "The integral of a polynomial between two points."},
    {"built_for", built_for, METH_NOARGS, "The accelerator and the CPU level of this build."},
    {}};
PyModuleDef definition = {PyModuleDef_HEAD_INIT, "_quad", nullptr, 0, methods};

}  // namespace

PyMODINIT_FUNC PyInit__quad() {
  return PyModuleDef_Init(&definition);
}
