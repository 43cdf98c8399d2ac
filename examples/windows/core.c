#define PY_SSIZE_T_CLEAN
#include <Python.h>
#include <yaml.h>

static PyObject* count_documents(PyObject* module, PyObject* argument) {
  Py_ssize_t size = 0;
  const char* text = PyUnicode_AsUTF8AndSize(argument, &size);
  if (text == NULL) return NULL;
  yaml_parser_t parser;
  if (!yaml_parser_initialize(&parser)) return PyErr_NoMemory();
  yaml_parser_set_input_string(&parser, (const unsigned char*)text, (size_t)size);

  long count = 0;
  yaml_event_t event;
  yaml_event_type_t type = YAML_NO_EVENT;
  while (type != YAML_STREAM_END_EVENT && yaml_parser_parse(&parser, &event)) {
    type = event.type;
    count += type == YAML_DOCUMENT_START_EVENT;
    yaml_event_delete(&event);
  }
  PyObject* result = type == YAML_STREAM_END_EVENT
                         ? PyLong_FromLong(count)
                         : PyErr_Format(PyExc_ValueError, "%s", parser.problem);
  yaml_parser_delete(&parser);
  return result;
}

static PyMethodDef methods[] = {{"count_documents", count_documents, METH_O, NULL}, {NULL}};
static PyModuleDef definition = {PyModuleDef_HEAD_INIT, "_core", NULL, 0, methods};

PyMODINIT_FUNC PyInit__core(void) {
  return PyModuleDef_Init(&definition);
}
