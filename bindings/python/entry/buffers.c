/* The allocation and the release of buffers. */
#include "entry.h"

enum { MOST_AXES = 8 };

/* Returns the shape as a tuple, or null to decline. */
static PyObject* read_shape(PyObject* shape, int64_t* sizes, Py_ssize_t* rank) {
  const bool is_tuple = PyTuple_CheckExact(shape);
  *rank = is_tuple ? PyTuple_Size(shape) : 1;
  if (*rank > MOST_AXES) return NULL;
  for (Py_ssize_t axis = 0; axis < *rank; ++axis) {
    PyObject* size = is_tuple ? PyTuple_GetItem(shape, axis) : shape;
    int overflow = 0;
    sizes[axis] = PyLong_CheckExact(size) ? PyLong_AsLongAndOverflow(size, &overflow) : -1;
    if (sizes[axis] < 0) return NULL;
  }
  return is_tuple ? Py_NewRef(shape) : PyTuple_Pack(1, shape);
}

static PyObject* list_of(PyObject* item) {
  PyObject* list = PyList_New(1);
  if (list) PyList_SetItem(list, 0, Py_NewRef(item));
  return list;
}

/* Returns a reference, since another thread may replace the dict's; or null if there is none. */
static PyObject* type_for(PyObject* dtype) {
  PyObject* type = PyDict_GetItem(binding.named_types, dtype);
  if (type) return Py_NewRef(type);
  type = PyObject_CallFunctionObjArgs(binding.resolve, dtype, NULL);
  if (type && PyDict_SetItem(binding.named_types, dtype, type) != 0) Py_CLEAR(type);
  return type;
}

/* As BufferBase.__init__. */
static PyObject* new_buffer(kp_buffer handle, PyObject* dtype, PyObject* shape, PyObject* release) {
  PyObject* buffer = PyType_GenericAlloc((PyTypeObject*)binding.buffer_type, 0);
  PyObject* number = buffer ? PyLong_FromUnsignedLong(handle) : NULL;
  PyObject* releases = number ? list_of(release) : NULL;
  if (releases) {
    *slot_at(buffer, binding.offsets.handle) = number;
    *slot_at(buffer, binding.offsets.releases) = releases;
    *slot_at(buffer, binding.offsets.dtype) = Py_NewRef(dtype);
    *slot_at(buffer, binding.offsets.shape) = Py_NewRef(shape);
    return buffer;
  }
  Py_XDECREF(number);
  Py_XDECREF(buffer);
  kp_buffer_release(handle);
  return NULL;
}

/* Takes a shape, a dtype, a kind of memory and flags. Returns a Buffer, or None for the general
 * way. */
PyObject* allocate(PyObject* release, PyObject* const* given, Py_ssize_t count) {
  int64_t sizes[MOST_AXES];
  Py_ssize_t rank = 0;
  uint64_t code = 0;
  PyObject* type = count == 4 && given[2] == names.device ? type_for(given[1]) : NULL;
  PyObject* shape =
      type && read_bits(type, names.code, &code) ? read_shape(given[0], sizes, &rank) : NULL;
  if (!shape) {
    Py_XDECREF(type);
    return forget_error() ? Py_NewRef(Py_None) : NULL;
  }
  const uint32_t flags = (uint32_t)PyLong_AsLong(given[3]) | KP_BUFFER_MAY_COLLECT;
  kp_buffer handle = 0;
  PyThreadState* thread = PyEval_SaveThread();
  const kp_status status = kp_buffer_create((kp_dtype)code, sizes, (uint64_t)rank, flags, &handle);
  PyEval_RestoreThread(thread);
  PyObject* buffer = status == KP_OK                    ? new_buffer(handle, type, shape, release)
                     : status == KP_OUT_OF_MEMORY_ERROR ? Py_NewRef(Py_None)
                                                        : raise_status(status);
  Py_DECREF(shape);
  Py_DECREF(type);
  return buffer;
}

PyObject* release_buffer(PyObject* module, PyObject* handle) {
  (void)module;
  const kp_buffer own = PyLong_AsUnsignedLong(handle);
  PyThreadState* thread = PyEval_SaveThread();
  const kp_status status = kp_buffer_release(own);
  PyEval_RestoreThread(thread);
  if (status != KP_OK) return raise_status(status);
  return PyDict_Size(binding.lent) > 0 ? PyObject_CallNoArgs(binding.take_back)
                                       : Py_NewRef(Py_None);
}

/* As Owner._release. */
PyObject* finalise_buffer(PyObject* buffer, PyObject* unused) {
  (void)unused;
  PyObject* releases = *slot_at(buffer, binding.offsets.releases);
  if (!releases || PyList_Size(releases) < 1) return Py_NewRef(Py_None);
  PyObject* release = Py_NewRef(PyList_GetItem(releases, 0));
  PyObject* result =
      PyList_SetSlice(releases, 0, 1, NULL) == 0
          ? PyObject_CallFunctionObjArgs(release, *slot_at(buffer, binding.offsets.handle), NULL)
          : NULL;
  Py_DECREF(release);
  return result;
}
