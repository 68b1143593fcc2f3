/* The base of Kernel and BoundLaunch, which Python calls with no tuple or dict. */
#include "entry.h"
// This needs Python.h first.
#include <structmember.h>

/* The stable ABI has vectorcall from 3.12. Earlier versions call a subclass through tp_call. */
enum { HAS_VECTORCALL = 1 << 11 };

static PyObject* call_with_dict(PyObject* self, PyObject* arguments, PyObject* keywords) {
  const Caller* caller = (Caller*)self;
  if (!caller->general) return PyErr_Format(PyExc_TypeError, "it has nothing to call");
  const Py_ssize_t count = PyTuple_Size(arguments);
  const Py_ssize_t more = keywords ? PyDict_Size(keywords) : 0;
  if (count + more > MOST_VALUES) return PyObject_Call(caller->general, arguments, keywords);
  PyObject* given[MOST_VALUES];
  for (Py_ssize_t i = 0; i < count; ++i) given[i] = PyTuple_GetItem(arguments, i);
  PyObject* named = more > 0 ? PyTuple_New(more) : NULL;
  if (more > 0 && !named) return NULL;
  for (Py_ssize_t i = 0, position = 0; i < more; ++i) {
    PyObject* name = NULL;
    PyDict_Next(keywords, &position, &name, &given[count + i]);
    PyTuple_SetItem(named, i, Py_NewRef(name));
    Py_INCREF(given[count + i]);
  }
  PyObject* result = caller->call(self, given, (size_t)count, named);
  for (Py_ssize_t i = 0; i < more; ++i) Py_DECREF(given[count + i]);
  Py_XDECREF(named);
  return result;
}

static PyObject* call_only_generally(PyObject* self, PyObject* const* given, size_t count,
                                     PyObject* named) {
  return call_generally(self, given, count_in(count), named);
}

/* Takes the general call, and the handle of a kernel, of a bound launch, or of neither. */
static PyObject* call_through(PyObject* self, PyObject* arguments, PyObject* keywords) {
  static char* fields[] = {"general", "kernel", "bound", NULL};
  PyObject* general = NULL;
  unsigned long kernel = 0;
  unsigned long bound = 0;
  if (!PyArg_ParseTupleAndKeywords(arguments, keywords, "O|kk", fields, &general, &kernel, &bound))
    return NULL;
  Caller* caller = (Caller*)self;
  PyObject* old = caller->general;
  caller->general = Py_NewRef(general);
  caller->handle = kernel | bound;
  caller->call = kernel ? launch_kernel : bound ? launch_bound : call_only_generally;
  Py_XDECREF(old);
  return Py_NewRef(Py_None);
}

static int traverse(PyObject* self, visitproc visit, void* arg) {
  Py_VISIT(((Caller*)self)->general);
  Py_VISIT(Py_TYPE(self));
  return 0;
}

static void deallocate(PyObject* self) {
  PyTypeObject* type = Py_TYPE(self);
  PyObject_GC_UnTrack(self);
  Py_XDECREF(((Caller*)self)->general);
  PyObject_GC_Del(self);
  Py_DECREF(type);
}

PyObject* make_caller_type(void) {
  static PyMethodDef methods[] = {
      {"_call_through", AS_METHOD(call_through), METH_VARARGS | METH_KEYWORDS}, {NULL}};
  static PyMemberDef members[] = {
      {"__vectorcalloffset__", T_PYSSIZET, offsetof(Caller, call), READONLY},
      {"__wrapped__", T_OBJECT_EX, offsetof(Caller, general), READONLY},
      {NULL}};
  PyType_Slot slots[] = {{Py_tp_call, __extension__(void*) call_with_dict},
                         {Py_tp_traverse, __extension__(void*) traverse},
                         {Py_tp_dealloc, __extension__(void*) deallocate},
                         {Py_tp_methods, methods},
                         {Py_tp_members, members},
                         {0}};
  PyType_Spec type = {
      "kernport.python_entry.Caller", sizeof(Caller), 0,
      Py_TPFLAGS_DEFAULT | Py_TPFLAGS_BASETYPE | Py_TPFLAGS_HAVE_GC | HAS_VECTORCALL, slots};
  return PyType_FromSpec(&type);
}
