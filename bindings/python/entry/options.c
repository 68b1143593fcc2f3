/* A launch's keywords as kp_launch_options. */
#include "entry.h"

static const char* const option_texts[OPTION_COUNT] = {"threads", "grid",        "block",  "shared",
                                                       "stream",  "cooperative", "cluster"};

/* A keyword that has been read. It holds a reference, so its address passes to no other. */
typedef struct {
  PyObject* name;
  const char* text;
  enum Option option;
} Keyword;

__attribute__((noinline)) static bool read_keyword(PyObject* name, Keyword* out) {
  const char* text = NULL;
  if (!read_name(name, &text)) return false;
  enum Option option = THREADS;
  while (option < OPTION_COUNT && strcmp(text, option_texts[option]) != 0) ++option;
  Py_XDECREF(out->name);
  *out = (Keyword){Py_NewRef(name), text, option};
  return true;
}

/* A name is interned, unless the program has made it. */
enum Option option_named(PyObject* name, const char** text) {
  enum { PLACES = 1021 };
  static Keyword known[PLACES];
  Keyword* own = &known[(uintptr_t)name % PLACES];
  const bool is_read = usually(own->name == name) || read_keyword(name, own);
  *text = is_read ? own->text : NULL;
  return is_read ? own->option : OPTION_COUNT;
}

__attribute__((noinline)) static bool read_other_size(Call* call, PyObject* value, int64_t* size) {
  kp_value number;
  if (!keep_borrowed(call, value) || !read_value(call, value, &number, 1)) return false;
  *size = number.as.integer;
  return number.tag == KP_VALUE_INTEGER;
}

/* No size is -1, which also stands for an overflow. */
static inline bool read_size(Call* call, PyObject* value, int64_t* size) {
  if (!usually(value && PyLong_CheckExact(value))) return read_other_size(call, value, size);
  int overflow = 0;
  return (*size = PyLong_AsLongAndOverflow(value, &overflow)) != -1;
}

static inline bool read_sizes(Call* call, PyObject* sizes, PyObject* item_of(PyObject*, Py_ssize_t),
                              kp_extent* extent) {
  const Py_ssize_t count = extent->count = Py_SIZE(sizes);
  for (Py_ssize_t axis = 0; axis < count; ++axis) {
    if (axis == 3 || !read_size(call, item_of(sizes, axis), &extent->sizes[axis])) return false;
  }
  return count > 0;
}

static bool read_extent(Call* call, PyObject* value, kp_extent* extent) {
  if (!usually(PyLong_CheckExact(value))) {
    if (usually(PyTuple_CheckExact(value)) || PyTuple_Check(value))
      return read_sizes(call, value, PyTuple_GetItem, extent);
    if (PyList_CheckExact(value)) return read_sizes(call, value, PyList_GetItem, extent);
  }
  extent->count = 1;
  return read_size(call, value, extent->sizes);
}

/* Of the device in use, if that is a GPU. */
static bool find_default_stream(kp_stream* stream) {
  kp_device device = 0;
  const char* kind = NULL;
  PyThreadState* thread = PyEval_SaveThread(); /* the device may have to start */
  const kp_status status = kp_device_current(&device);
  PyEval_RestoreThread(thread);
  return status == KP_OK && kp_device_kind(device, &kind) == KP_OK && strcmp(kind, "cuda") == 0 &&
         kp_device_default_stream(device, stream) == KP_OK;
}

/* The latest of another library's streams, and its Stream. */
static PyObject *last_foreign, *last_wrapped;

/* The general call wraps another library's stream, the first time. */
__attribute__((noinline)) bool read_stream(Call* call, PyObject* value, kp_stream* stream) {
  if (has_type(value, binding.stream_type)) return read_own_handle(value, stream);
  if (value == last_foreign)
    return keep_borrowed(call, last_wrapped) && read_own_handle(last_wrapped, stream);
  enum Kind kind = GENERAL;
  PyObject* recipe = recipe_for(call, value, &kind);
  if (kind != FOREIGN_STREAM) return false;
  PyObject* native = keep(call, PyObject_GetAttr(value, PyTuple_GetItem(recipe, 1)));
  PyObject* gpu = native ? keep(call, PyObject_GetAttr(value, PyTuple_GetItem(recipe, 2))) : NULL;
  if (!gpu) return false;
  if (PyLong_AsLong(gpu) < 0) return PyObject_Not(native) == 1 && find_default_stream(stream);
  PyObject* key = keep(call, PyTuple_Pack(2, native, gpu));
  PyObject* own = key ? keep_borrowed(call, PyDict_GetItem(binding.foreign_streams, key)) : NULL;
  if (!own || call->used.kept + 2 > MOST_VALUES) return false;
  keep(call, last_foreign);
  keep(call, last_wrapped);
  last_foreign = Py_NewRef(value);
  last_wrapped = Py_NewRef(own);
  return read_own_handle(own, stream);
}

bool read_option(Call* call, enum Option option, PyObject* value) {
  kp_launch_options* options = &call->options;
  if (value == Py_None) return option != COOPERATIVE;
  if (usually(option <= BLOCK)) {
    return read_extent(call, value,
                       option == GRID    ? &options->grid
                       : option == BLOCK ? &options->block
                                         : &options->threads);
  }
  switch (option) {
    case CLUSTER: return read_extent(call, value, &options->cluster);
    case SHARED: return read_size(call, value, &options->shared);
    case STREAM: return read_stream(call, value, &options->stream);
    default:
      if (value == Py_True) options->flags |= KP_LAUNCH_COOPERATIVE;
      return PyBool_Check(value);
  }
}
