/* Python's compiled entry. It takes the usual calls apart and hands them to the loader. Whatever it
 * does not know, and whatever the loader refuses, goes to the binding's general call, which words
 * the error. So it holds no rule. */
#ifndef KERNPORT_PYTHON_ENTRY_H
#define KERNPORT_PYTHON_ENTRY_H

#define Py_LIMITED_API 0x030A0000
#include <Python.h>
#include <kernport/kernport.h>
#include <stdbool.h>
#include <string.h>

/* What _recipes.py supplies, under these names. They are kept for ever. */
typedef struct {
  PyObject* buffer_type;
  PyObject* stream_type;
  PyObject* recipes; /* a dict: each type's recipe */
  PyObject* learn;   /* adds the recipe for a value's type, and returns it */
  /* A dict that never loses a value: for NumPy's dtypes, (kp_dtype, DLPack's code, bits). */
  PyObject* number_types;
  /* A dict: the Stream for a (cudaStream_t, GPU) that has been wrapped. */
  PyObject* foreign_streams;
  PyObject* named_types; /* a dict: what `resolve` has given */
  PyObject* resolve;
  PyObject* lent; /* a dict: the owners that kp_owner_next has yet to give back */
  PyObject* take_back;
  PyObject* resume; /* waits for a pending call, and returns its status */
  PyObject* fail;   /* raises the error for a status */
  struct {
    Py_ssize_t handle, releases, dtype, shape;
  } offsets; /* of those slots in a Buffer. A Stream has the first two as well. */
} Binding;
extern Binding binding;

enum Option { THREADS, GRID, BLOCK, SHARED, STREAM, COOPERATIVE, CLUSTER, OPTION_COUNT };

/* Interned strings. */
typedef struct {
  PyObject *code, *device;
  PyObject *dtype, *ptr, *array_struct, *dlpack;
} Names;
extern Names names;

/* A recipe is a tuple: one of these, and what that needs. _recipes.py has the same list. */
enum Kind {
  GENERAL,
  INTEGER, /* kp_dtype */
  REAL,    /* kp_dtype */
  BOOL,    /* kp_dtype */
  BITS,    /* the tag, and the attribute with the handle or the address */
  FIELDS,  /* the tag, and the attributes' names */
  NUMPY_ARRAY,
  TORCH_TENSOR,   /* the bytes of a TorchFunctions */
  CUPY_ARRAY,     /* a tuple in the order of CupyPart */
  JAX_ARRAY,      /* the keywords for __dlpack__ */
  FOREIGN_STREAM, /* the attributes with the cudaStream_t and the GPU's index */
};

/* DLPack's DLTensor. */
typedef struct {
  void* data;
  int32_t device_type, device_id, rank;
  uint8_t code, bits;
  uint16_t lanes;
  int64_t *shape, *strides;
  uint64_t byte_offset;
} Layout;

typedef struct TorchFunctions TorchFunctions;

typedef struct {
  kp_tensor tensor;
  Layout layout;
  PyObject* object;
  const TorchFunctions* torch; /* null for another library's */
  PyObject* capsule;           /* a reference to JAX's export, or null */
} Tensor;

enum { MOST_VALUES = 256, MOST_ARRAYS = 32, MOST_SIZES = 256 };

typedef struct {
  size_t values, kept, tensors, arrays, exports, sizes;
} Used;

/* One launch, on the stack. One that outgrows it takes the general call. */
typedef struct {
  Used used;
  void* tensors_stream;
  kp_launch_options options;
  kp_value values[MOST_VALUES];
  PyObject* kept[MOST_VALUES]; /* references, which end with the call */
  Tensor tensors[MOST_ARRAYS];
  kp_host_array arrays[MOST_ARRAYS]; /* each one's owner is a kept capsule */
  int64_t sizes[MOST_SIZES];
} Call;

/* Each of the functions that return a bool gives false to decline, perhaps with an error set. */

/* values.c */
PyObject* keep(Call* call, PyObject* reference); /* takes it over; null for null, or if full */
PyObject* keep_borrowed(Call* call, PyObject* object);
PyObject* recipe_for(Call* call, PyObject* value, enum Kind* kind);
bool read_bits(PyObject* object, PyObject* attribute, uint64_t* bits);
bool read_name(PyObject* name, const char** text);
bool read_other_value(Call* call, PyObject* value, kp_value* out, int depth);

/* arrays.c */
bool read_numpy_array(Call* call, PyObject* array, kp_value* out);
bool read_torch_tensor(Call* call, PyObject* array, PyObject* functions, kp_value* out);
bool read_cupy_array(Call* call, PyObject* array, PyObject* parts, kp_value* out);
bool read_jax_array(Call* call, PyObject* array, PyObject* keywords, kp_value* out);
void note_written_tensors(const Call* call);
/* One of these ends the exports. The first has the loader keep them until the launch has finished.
 */
void hand_over_exports(const Call* call);
void drop_exports(const Call* call);

/* options.c */
/* OPTION_COUNT if there is none. `text` then gets the name, or null if C cannot hold that. */
enum Option option_named(PyObject* name, const char** text);
bool read_option(Call* call, enum Option option, PyObject* value);
bool read_stream(Call* call, PyObject* value, kp_stream* stream);

/* caller.c */
typedef PyObject* Vectorcall(PyObject* self, PyObject* const* given, size_t count, PyObject* named);
typedef struct {
  PyObject head;
  Vectorcall* call;
  uint64_t handle;
  PyObject* general; /* which keeps the handle alive */
} Caller;
PyObject* make_caller_type(void);

/* launches.c */
Vectorcall launch_kernel, launch_bound;
PyObject* call_generally(PyObject* self, PyObject* const* given, Py_ssize_t count, PyObject* named);

/* buffers.c. `release` is the function for release_buffer. */
PyObject* allocate(PyObject* release, PyObject* const* given, Py_ssize_t count);
PyObject* release_buffer(PyObject* module, PyObject* handle);
PyObject* finalise_buffer(PyObject* buffer, PyObject* unused);

#define AS_METHOD(function) ((PyCFunction)(void (*)(void))(function))

static inline bool usually(bool condition) { return __builtin_expect(condition, 1); }

/* A vectorcall's count has a flag in its top bit. */
static inline Py_ssize_t count_in(size_t count) { return (Py_ssize_t)(count & PY_SSIZE_T_MAX); }

static inline bool has_type(PyObject* value, PyObject* type) {
  return (PyObject*)Py_TYPE(value) == type;
}

static inline PyObject** slot_at(PyObject* object, Py_ssize_t offset) {
  return (PyObject**)((char*)object + offset);
}

/* Of a Buffer or a Stream. */
static inline bool read_own_handle(PyObject* owner, uint64_t* handle) {
  PyObject* number = *slot_at(owner, binding.offsets.handle);
  *handle = usually(number) ? PyLong_AsUnsignedLong(number) : UINT64_MAX;
  return usually(*handle != UINT64_MAX);
}

static inline bool read_integer(PyObject* value, kp_value* out) {
  int overflow = 0;
  out->tag = KP_VALUE_INTEGER;
  out->as.integer = PyLong_AsLongAndOverflow(value, &overflow);
  if (usually(out->as.integer != -1)) return true;
  if (overflow > 0) {
    out->tag = KP_VALUE_UNSIGNED;
    out->as.bits = PyLong_AsUnsignedLong(value);
  }
  return overflow >= 0 && !PyErr_Occurred();
}

static inline bool read_value(Call* call, PyObject* value, kp_value* out, int depth) {
  *out = (kp_value){KP_VALUE_NULL};
  if (PyLong_CheckExact(value)) return read_integer(value, out);
  if (!has_type(value, binding.buffer_type)) return read_other_value(call, value, out, depth);
  out->tag = KP_VALUE_BUFFER;
  return read_own_handle(value, &out->as.bits);
}

/* Comes before the general way, which reports what it meets again. False for such as Ctrl-C. */
static inline bool forget_error(void) {
  if (PyErr_Occurred() && !PyErr_ExceptionMatches(PyExc_Exception)) return false;
  PyErr_Clear();
  return true;
}

static inline void* as_pointer(uint64_t address) {
  return (void*)address;  // NOLINT(performance-no-int-to-ptr)
}

static inline PyObject* raise_status(kp_status status) {
  return PyObject_CallFunction(binding.fail, "i", status);
}

#endif
