/* Python's values as kp_values. */
#include "entry.h"

/* A longer list is for a pointer, and a deeper value may contain itself. */
enum { LONGEST_LIST = 64, DEEPEST = 8 };

PyObject* keep(Call* call, PyObject* reference) {
  if (reference && call->used.kept < MOST_VALUES) return call->kept[call->used.kept++] = reference;
  Py_XDECREF(reference);
  return NULL;
}

PyObject* keep_borrowed(Call* call, PyObject* object) {
  Py_XINCREF(object);
  return keep(call, object);
}

PyObject* recipe_for(Call* call, PyObject* value, enum Kind* kind) {
  PyObject* recipe =
      keep_borrowed(call, PyDict_GetItem(binding.recipes, (PyObject*)Py_TYPE(value)));
  if (!recipe) recipe = keep(call, PyObject_CallFunctionObjArgs(binding.learn, value, NULL));
  *kind = recipe ? (enum Kind)PyLong_AsLong(PyTuple_GetItem(recipe, 0)) : GENERAL;
  return recipe;
}

bool read_bits(PyObject* object, PyObject* attribute, uint64_t* bits) {
  PyObject* number = PyObject_GetAttr(object, attribute);
  if (!number) return false;
  *bits = PyLong_AsUnsignedLong(number);
  Py_DECREF(number);
  return *bits != UINT64_MAX;
}

bool read_name(PyObject* name, const char** text) {
  Py_ssize_t size = 0;
  *text = PyUnicode_CheckExact(name) ? PyUnicode_AsUTF8AndSize(name, &size) : NULL;
  return *text && strlen(*text) == (size_t)size;
}

static bool read_real(PyObject* value, kp_value* out) {
  out->tag = KP_VALUE_REAL;
  out->as.real = PyFloat_AsDouble(value);
  return out->as.real != -1 || !PyErr_Occurred();
}

/* Null if there is no room. */
static kp_value* add_items(Call* call, uint32_t tag, Py_ssize_t count, kp_value* out) {
  if ((size_t)count > MOST_VALUES - call->used.values) return NULL;
  kp_value* items = &call->values[call->used.values];
  call->used.values += (size_t)count;
  *out = (kp_value){tag, (uint32_t)count, {.items = items}};
  return items;
}

/* Another thread may take the part out of its list or dict while the launch goes on. */
static inline bool read_part(Call* call, PyObject* part, kp_value* out, int depth) {
  if (!part) return false;
  *out = (kp_value){KP_VALUE_NULL};
  if (PyLong_CheckExact(part)) return read_integer(part, out);
  if (PyFloat_CheckExact(part)) return read_real(part, out);
  return keep_borrowed(call, part) && read_value(call, part, out, depth + 1);
}

/* The name must last as long as the call. */
static inline bool read_field_name(PyObject* name, kp_value* field) {
  option_named(name, &field->name);
  return field->name;
}

static bool read_sequence(Call* call, PyObject* value, kp_value* out, int depth) {
  const bool is_tuple = PyTuple_CheckExact(value);
  const Py_ssize_t count = is_tuple ? PyTuple_Size(value) : PyList_Size(value);
  kp_value* items = count <= LONGEST_LIST ? add_items(call, KP_VALUE_LIST, count, out) : NULL;
  for (Py_ssize_t i = 0; items && i < count; ++i) {
    PyObject* item = is_tuple ? PyTuple_GetItem(value, i) : PyList_GetItem(value, i);
    if (!read_part(call, item, &items[i], depth)) return false;
  }
  return items;
}

static bool read_dict(Call* call, PyObject* value, kp_value* out, int depth) {
  const Py_ssize_t count = PyDict_Size(value);
  kp_value* items = add_items(call, KP_VALUE_RECORD, count, out);
  for (Py_ssize_t i = 0, position = 0; items && i < count; ++i) {
    PyObject *name = NULL, *item = NULL;
    if (!PyDict_Next(value, &position, &name, &item) || !keep_borrowed(call, name) ||
        !read_part(call, item, &items[i], depth) || !read_field_name(name, &items[i]))
      return false;
  }
  return items;
}

static bool read_fields(Call* call, PyObject* value, uint32_t tag, PyObject* fields, kp_value* out,
                        int depth) {
  const Py_ssize_t count = PyTuple_Size(fields);
  kp_value* items = add_items(call, tag, count, out);
  for (Py_ssize_t i = 0; items && i < count; ++i) {
    PyObject* name = PyTuple_GetItem(fields, i);
    PyObject* item = keep(call, PyObject_GetAttr(value, name));
    if (!item || !read_value(call, item, &items[i], depth + 1) || !read_field_name(name, &items[i]))
      return false;
  }
  return items;
}

/* The recipe of a type of numbers that has been met. It holds a reference to the type. */
typedef struct {
  PyObject* type;
  enum Kind kind;
  kp_dtype dtype;
} NumberType;

static NumberType* place_of_type(PyObject* value) {
  enum { PLACES = 31 };
  static NumberType known[PLACES];
  return &known[(uintptr_t)Py_TYPE(value) % PLACES];
}

static bool read_number(Call* call, PyObject* value, NumberType type, kp_value* out) {
  out->count = type.dtype;
  if (type.kind == REAL) return read_real(value, out);
  if (type.kind == INTEGER)
    return (value = keep(call, PyNumber_Index(value))) != NULL && read_integer(value, out);
  out->tag = KP_VALUE_BOOL;
  out->as.integer = PyObject_IsTrue(value);
  return out->as.integer >= 0;
}

static bool read_by_recipe(Call* call, PyObject* value, kp_value* out, int depth) {
  NumberType* known = place_of_type(value);
  if (has_type(value, known->type)) return read_number(call, value, *known, out);
  enum Kind kind = GENERAL;
  PyObject* recipe = recipe_for(call, value, &kind);
  if (kind == GENERAL) return false;
  PyObject* detail = PyTuple_GetItem(recipe, 1);
  const uint32_t number = kind <= FIELDS ? (uint32_t)PyLong_AsLong(detail) : 0;
  if (kind <= BOOL) {
    const NumberType own = {(PyObject*)Py_TYPE(value), kind, number};
    PyObject* old = known->type;
    *known = own;
    Py_INCREF(own.type);
    Py_XDECREF(old);
    return read_number(call, value, own, out);
  }
  switch (kind) {
    case BITS:
      out->tag = number;
      return read_bits(value, PyTuple_GetItem(recipe, 2), &out->as.bits);
    case FIELDS: return read_fields(call, value, number, PyTuple_GetItem(recipe, 2), out, depth);
    case NUMPY_ARRAY: return depth == 0 && read_numpy_array(call, value, out);
    case TORCH_TENSOR: return read_torch_tensor(call, value, detail, out);
    case CUPY_ARRAY: return read_cupy_array(call, value, detail, out);
    case JAX_ARRAY: return read_jax_array(call, value, detail, out);
    default: return false;
  }
}

__attribute__((noinline)) bool read_other_value(Call* call, PyObject* value, kp_value* out,
                                                int depth) {
  if (PyFloat_CheckExact(value)) return read_real(value, out);
  if (value == Py_None) return true;
  if (PyBool_Check(value)) {
    *out = (kp_value){KP_VALUE_BOOL, 0, {.integer = value == Py_True}};
    return true;
  }
  if (depth == DEEPEST) return false;
  if (PyTuple_CheckExact(value) || PyList_CheckExact(value))
    return read_sequence(call, value, out, depth);
  if (PyDict_CheckExact(value)) return read_dict(call, value, out, depth);
  if (!PyUnicode_CheckExact(value)) return read_by_recipe(call, value, out, depth);
  out->tag = KP_VALUE_TEXT;
  return read_name(value, &out->as.text);
}
