#define PY_SSIZE_T_CLEAN
#include <Python.h>

#include <stdexcept>

#include "flatten.hpp"

namespace {

PyObject* to_list(const flatyaml::Pairs& pairs) {
  PyObject* list = PyList_New(0);
  for (const auto& [path, value] : pairs) {
    if (list == nullptr) break;
    PyObject* pair = Py_BuildValue("s#s#", path.data(), static_cast<Py_ssize_t>(path.size()),
                                   value.data(), static_cast<Py_ssize_t>(value.size()));
    if (pair == nullptr || PyList_Append(list, pair) != 0) Py_CLEAR(list);
    Py_XDECREF(pair);
  }
  return list;
}

PyObject* pairs(PyObject* /*module*/, PyObject* argument) {
  Py_ssize_t size = 0;
  const char* text = PyUnicode_AsUTF8AndSize(argument, &size);
  if (text == nullptr) return nullptr;
  try {
    return to_list(flatyaml::flatten({text, static_cast<std::size_t>(size)}));
  } catch (const std::invalid_argument& error) {
    PyErr_SetString(PyExc_ValueError, error.what());
    return nullptr;
  } catch (const std::bad_alloc&) {
    return PyErr_NoMemory();
  }
}

PyMethodDef methods[] = {{"pairs", pairs, METH_O, "The (path, value) pairs of YAML text."}, {}};
PyModuleDef definition = {PyModuleDef_HEAD_INIT, "_core", nullptr, 0, methods};

}  // namespace

PyMODINIT_FUNC PyInit__core() {
  return PyModuleDef_Init(&definition);
}
