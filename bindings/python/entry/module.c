/* The module's functions. _entry.py describes them. */
#include "entry.h"

Binding binding;
Names names;

#define AS_METHOD(function) ((PyCFunction)(void (*)(void))(function))

static PyObject* set_up(PyObject* module, PyObject* arguments, PyObject* keywords) {
  (void)module;
  static char* fields[] = {
      "buffer_type",     "stream_type", "handle_slot", "recipes", "learn", "number_types",
      "foreign_streams", "lent",        "take_back",   "resume",  "fail",  NULL};
  Binding* own = &binding;
  if (!PyArg_ParseTupleAndKeywords(arguments, keywords, "OOOOOOOOOOO", fields, &own->buffer_type,
                                   &own->stream_type, &own->handle_slot, &own->recipes, &own->learn,
                                   &own->number_types, &own->foreign_streams, &own->lent,
                                   &own->take_back, &own->resume, &own->fail))
    return NULL;
  const union {
    void* address;
    descrgetfunc function;
  } getter = {PyType_GetSlot(Py_TYPE(own->handle_slot), Py_tp_descr_get)};
  own->get_slot = getter.function;
  // These objects must outlast the package, as a finaliser may release a buffer at exit.
  return keywords && PyDict_Copy(keywords) ? Py_NewRef(Py_None) : NULL;
}

static PyObject* kernel_function(PyObject* module, PyObject* state) {
  (void)module;
  static PyMethodDef method = {"launch", AS_METHOD(launch_kernel), METH_FASTCALL | METH_KEYWORDS};
  return PyCFunction_New(&method, state);
}

static PyObject* bound_function(PyObject* module, PyObject* state) {
  (void)module;
  static PyMethodDef method = {"launch", AS_METHOD(launch_bound), METH_FASTCALL | METH_KEYWORDS};
  return PyCFunction_New(&method, state);
}

static bool intern_names(void) {
  const struct {
    PyObject** place;
    const char* text;
  } all[] = {{&names.handle, "_handle"},
             {&names.releases, "_releases"},
             {&names.own_dtype, "_dtype"},
             {&names.own_shape, "_shape"},
             {&names.code, "_code"},
             {&names.dtype, "dtype"},
             {&names.shape, "shape"},
             {&names.data, "data"},
             {&names.ptr, "ptr"},
             {&names.device_id, "device_id"},
             {&names.is_dense, "_c_contiguous"},
             {&names.array_struct, "__array_struct__"},
             {&names.dlpack, "__dlpack__"}};
  for (size_t i = 0; i < sizeof all / sizeof *all; ++i) {
    *all[i].place = PyUnicode_InternFromString(all[i].text);
    if (!*all[i].place) return false;
  }
  for (int i = 0; i < OPTION_COUNT; ++i) {
    names.options[i] = PyUnicode_InternFromString(option_texts[i]);
    if (!names.options[i]) return false;
  }
  return true;
}

PyMODINIT_FUNC PyInit_python_entry(void) {
  static PyMethodDef methods[] = {{"set_up", AS_METHOD(set_up), METH_VARARGS | METH_KEYWORDS},
                                  {"kernel_function", kernel_function, METH_VARARGS},
                                  {"bound_function", bound_function, METH_VARARGS},
                                  {NULL}};
  static PyMethodDef releasing = {"release_buffer", release_buffer, METH_O};
  static PyMethodDef allocating = {"allocate", AS_METHOD(allocate), METH_FASTCALL};
  static PyModuleDef definition = {PyModuleDef_HEAD_INIT, "python_entry", NULL, -1, methods};
  PyObject* module = intern_names() ? PyModule_Create(&definition) : NULL;
  PyObject* release = module ? PyCFunction_New(&releasing, NULL) : NULL;
  PyObject* function = release ? PyCFunction_New(&allocating, release) : NULL;
  if (!function || PyModule_AddObjectRef(module, "allocate", function) != 0) Py_CLEAR(module);
  Py_XDECREF(function);
  Py_XDECREF(release);
  return module;
}
