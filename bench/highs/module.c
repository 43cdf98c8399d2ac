#include <Python.h>

#include "interfaces/highs_c_api.h"

/* The most that whole items of weights 3, 4, 5 and values 4, 6, 8 are worth within a capacity. */
static PyObject* best_value(PyObject* module, PyObject* argument) {
  const double capacity = PyFloat_AsDouble(argument);
  if (PyErr_Occurred()) return NULL;
  const double weights[] = {3, 4, 5}, values[] = {4, 6, 8};
  const HighsInt columns[] = {0, 1, 2};
  void* solver = Highs_create();
  Highs_setBoolOptionValue(solver, "output_flag", 0);
  for (int i = 0; i < 3; ++i) {
    Highs_addCol(solver, -values[i], 0, capacity, 0, NULL, NULL);
    Highs_changeColIntegrality(solver, i, kHighsVarTypeInteger);
  }
  Highs_addRow(solver, 0, capacity, 3, columns, weights);
  Highs_run(solver);
  const double best = -Highs_getObjectiveValue(solver);
  Highs_destroy(solver);
  return PyFloat_FromDouble(best);
}

static PyMethodDef methods[] = {{"best_value", best_value, METH_O, NULL}, {NULL}};
static PyModuleDef definition = {PyModuleDef_HEAD_INIT, "knapsack", NULL, 0, methods};

PyMODINIT_FUNC PyInit_knapsack(void) { return PyModuleDef_Init(&definition); }
