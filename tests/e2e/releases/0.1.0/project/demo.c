#include <Python.h>
int part(void);
static PyObject* call(PyObject* self, PyObject* none) { return PyLong_FromLong(part()); }
static PyMethodDef methods[] = {{"answer", call, METH_NOARGS, 0}, {0}};
static struct PyModuleDef module = {PyModuleDef_HEAD_INIT, "demo", 0, 0, methods};
PyMODINIT_FUNC PyInit_demo(void) { return PyModuleDef_Init(&module); }
