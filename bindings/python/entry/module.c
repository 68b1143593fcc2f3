/* The module's functions. _entry.py loads them, and _recipes.py calls set_up. */
#include "entry.h"
// This needs Python.h first.
#include <structmember.h>

Binding binding;
Names names;

/* The Buffer's type, or a base of it, has that slot. */
static Py_ssize_t offset_of(const char* name) {
  for (PyTypeObject* type = (PyTypeObject*)binding.buffer_type;;
       type = PyType_GetSlot(type, Py_tp_base)) {
    for (const PyMemberDef* slot = PyType_GetSlot(type, Py_tp_members); slot && slot->name;
         ++slot) {
      if (strcmp(slot->name, name) == 0) return slot->offset;
    }
  }
}

/* Returns a __del__ for the Buffer's type. */
static PyObject* set_up(PyObject* module, PyObject* arguments, PyObject* keywords) {
  (void)module;
  static PyMethodDef finalising = {"__del__", finalise_buffer, METH_NOARGS};
  static char* fields[] = {"buffer_type",  "stream_type",     "recipes", "learn",
                           "number_types", "foreign_streams", "resolve", "lent",
                           "take_back",    "resume",          "fail",    NULL};
  Binding* own = &binding;
  if (!PyArg_ParseTupleAndKeywords(arguments, keywords, "OOOOOOOOOOO", fields, &own->buffer_type,
                                   &own->stream_type, &own->recipes, &own->learn,
                                   &own->number_types, &own->foreign_streams, &own->resolve,
                                   &own->lent, &own->take_back, &own->resume, &own->fail))
    return NULL;
  own->offsets.handle = offset_of("_handle");
  own->offsets.releases = offset_of("_releases");
  own->offsets.dtype = offset_of("_dtype");
  own->offsets.shape = offset_of("_shape");
  own->named_types = PyDict_New();
  // These objects must outlast the package, as a finaliser may release a buffer at exit.
  if (!own->named_types || !keywords || !PyDict_Copy(keywords)) return NULL;
  return PyDescr_NewMethod((PyTypeObject*)own->buffer_type, &finalising);
}

static bool intern_names(void) {
  const struct {
    PyObject** place;
    const char* text;
  } all[] = {{&names.code, "_code"},
             {&names.device, "device"},
             {&names.dtype, "dtype"},
             {&names.ptr, "ptr"},
             {&names.array_struct, "__array_struct__"},
             {&names.dlpack, "__dlpack__"}};
  for (size_t i = 0; i < sizeof all / sizeof *all; ++i) {
    *all[i].place = PyUnicode_InternFromString(all[i].text);
    if (!*all[i].place) return false;
  }
  return true;
}

PyMODINIT_FUNC PyInit_python_entry(void) {
  static PyMethodDef methods[] = {{"set_up", AS_METHOD(set_up), METH_VARARGS | METH_KEYWORDS},
                                  {NULL}};
  static PyMethodDef releasing = {"release_buffer", release_buffer, METH_O};
  static PyMethodDef allocating = {"allocate", AS_METHOD(allocate), METH_FASTCALL};
  static PyModuleDef definition = {PyModuleDef_HEAD_INIT, "python_entry", NULL, -1, methods};
  PyObject* module = intern_names() ? PyModule_Create(&definition) : NULL;
  PyObject* release = module ? PyCFunction_New(&releasing, NULL) : NULL;
  PyObject* function = release ? PyCFunction_New(&allocating, release) : NULL;
  PyObject* caller = function ? make_caller_type() : NULL;
  if (!caller || PyModule_AddObjectRef(module, "allocate", function) != 0 ||
      PyModule_AddObjectRef(module, "Caller", caller) != 0)
    Py_CLEAR(module);
  Py_XDECREF(caller);
  Py_XDECREF(function);
  Py_XDECREF(release);
  return module;
}
