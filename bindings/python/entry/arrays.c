/* The arrays of NumPy, PyTorch, CuPy and JAX as kp_values. */
#include <string.h>

#include "entry.h"

enum { DLPACK_CUDA = 2 };

/* DLPack's DLPackExchangeAPI. */
typedef struct {
  uint32_t major, minor;
  const void* previous;
  void (*owning_functions[3])(void);
  int (*view)(void* object, Layout* out);
  int (*current_stream)(int32_t device_type, int32_t device_id, void** out);
} Exchange;

/* The last four are C++ functions of libtorch, and take an at::Tensor by reference. */
struct TorchFunctions {
  const Exchange* exchange;
  bool (*is_neg)(const void* tensor);
  bool (*is_conj)(const void* tensor);
  bool (*is_inference)(const void* tensor);
  void (*bump_version)(const void* tensor);
};

/* NumPy's PyArrayInterface. */
typedef struct {
  int two, rank;
  char kind;
  int item_size, flags;
  int64_t *shape, *strides;
  void* data;
} ArrayInterface;
enum { NUMPY_WRITEABLE = 0x400 };

/* The entry of number_types for an array's elements; null if there is none. */
static PyObject* number_type_of(PyObject* array) {
  PyObject* dtype = PyObject_GetAttr(array, names.dtype);
  PyObject* found = dtype ? PyDict_GetItem(binding.number_types, dtype) : NULL;
  Py_XDECREF(dtype);
  return found;
}

static long number_at(PyObject* tuple, Py_ssize_t index) {
  return PyLong_AsLong(PyTuple_GetItem(tuple, index));
}

/* A read-only array is declined: the loader may refuse that after its kernel has run. */
bool read_numpy_array(Call* call, PyObject* array, kp_value* out) {
  PyObject* type = call->used.arrays < MOST_ARRAYS ? number_type_of(array) : NULL;
  PyObject* capsule = type ? keep(call, PyObject_GetAttr(array, names.array_struct)) : NULL;
  const ArrayInterface* own = capsule ? PyCapsule_GetPointer(capsule, NULL) : NULL;
  if (!own || own->rank == 0 || !(own->flags & NUMPY_WRITEABLE)) return false;
  out->tag = KP_VALUE_ARRAY;
  out->as.array = &call->arrays[call->used.arrays++];
  *out->as.array = (kp_host_array){
      sizeof(kp_host_array),        own->data,       own->shape, own->strides, (uint64_t)own->rank,
      (kp_dtype)number_at(type, 0), .owner = capsule};
  return true;
}

static int64_t* add_sizes(Call* call, size_t count) {
  if (count > MOST_SIZES - call->used.sizes) return NULL;
  call->used.sizes += count;
  return &call->sizes[call->used.sizes - count];
}

/* PyTorch's own are safe to read only under the interpreter's lock. */
static bool copy_sizes(Call* call, int64_t** sizes, int32_t count) {
  if (!*sizes) return true;
  int64_t* copy = add_sizes(call, (size_t)count);
  for (int32_t axis = 0; copy && axis < count; ++axis) copy[axis] = (*sizes)[axis];
  *sizes = copy;
  return copy;
}

static Tensor* next_tensor(Call* call) {
  return call->used.tensors < MOST_ARRAYS ? &call->tensors[call->used.tensors] : NULL;
}

/* Whether the tensor before it was of this library and GPU, so that their stream is known. */
static bool follows_its_like(const Call* call, const Tensor* tensor) {
  return call->used.tensors > 0 && tensor[-1].torch == tensor->torch &&
         tensor[-1].layout.device_id == tensor->layout.device_id;
}

static bool add_tensor(Call* call, Tensor* tensor, void* stream, kp_value* out) {
  if (call->used.tensors++ > 0 && stream != call->tensors_stream) return false;
  call->tensors_stream = stream;
  tensor->tensor = (kp_tensor){&tensor->layout};
  out->tag = KP_VALUE_TENSOR;
  out->as.tensor = &tensor->tensor;
  return true;
}

/* _recipes.py has checked that the at::Tensor follows the object's head. */
static const void* inner_tensor(PyObject* tensor) { return tensor + 1; }

bool read_torch_tensor(Call* call, PyObject* array, PyObject* functions, kp_value* out) {
  const TorchFunctions* torch = (const TorchFunctions*)PyBytes_AsString(functions);
  Tensor* own = next_tensor(call);
  if (!own || torch->is_neg(inner_tensor(array)) || torch->is_conj(inner_tensor(array)))
    return false;
  Layout* layout = &own->layout;
  if (torch->exchange->view(array, layout) != 0 || layout->device_type != DLPACK_CUDA ||
      !copy_sizes(call, &layout->shape, layout->rank) ||
      !copy_sizes(call, &layout->strides, layout->rank))
    return false;
  own->object = array;
  own->torch = torch;
  void* stream = call->tensors_stream;
  return (follows_its_like(call, own) ||
          torch->exchange->current_stream(DLPACK_CUDA, layout->device_id, &stream) == 0) &&
         add_tensor(call, own, stream, out);
}

/* So that autograd refuses what it has saved of them. */
__attribute__((noinline)) void note_written_tensors(const Call* call) {
  for (const Tensor* each = call->tensors; each < call->tensors + call->used.tensors; ++each) {
    if (each->torch && each->tensor.written &&
        !each->torch->is_inference(inner_tensor(each->object)))
      each->torch->bump_version(inner_tensor(each->object));
  }
}

bool read_cupy_array(Call* call, PyObject* array, PyObject* current_stream, kp_value* out) {
  Tensor* own = next_tensor(call);
  PyObject* type = own ? number_type_of(array) : NULL;
  if (!type || keep(call, PyObject_GetAttr(array, names.is_dense)) != Py_True) return false;
  PyObject* memory = keep(call, PyObject_GetAttr(array, names.data));
  PyObject* gpu = memory ? keep(call, PyObject_GetAttr(memory, names.device_id)) : NULL;
  PyObject* shape = gpu ? keep(call, PyObject_GetAttr(array, names.shape)) : NULL;
  const Py_ssize_t rank = shape ? PyTuple_Size(shape) : -1;
  int64_t* sizes = rank >= 0 ? add_sizes(call, (size_t)rank) : NULL;
  uint64_t address = 0;
  if (!sizes || !read_bits(memory, names.ptr, &address)) return false;
  for (Py_ssize_t axis = 0; axis < rank; ++axis) sizes[axis] = number_at(shape, axis);
  *own = (Tensor){.layout = {as_pointer(address), DLPACK_CUDA, (int32_t)PyLong_AsLong(gpu),
                             (int32_t)rank, (uint8_t)number_at(type, 1),
                             (uint8_t)number_at(type, 2), 1, sizes}};
  if (follows_its_like(call, own)) return add_tensor(call, own, call->tensors_stream, out);
  PyObject* stream = keep(call, PyObject_CallFunctionObjArgs(current_stream, gpu, NULL));
  return stream && read_bits(stream, names.ptr, &address) &&
         add_tensor(call, own, as_pointer(address), out);
}

/* JAX has no current stream, so its array becomes a buffer, which outlasts the work. */
bool read_jax_array(Call* call, PyObject* array, PyObject* keywords, kp_value* out) {
  for (size_t i = 0; i < call->used.adopted; ++i) {
    if (call->adopted[i].array != array) continue;
    *out = (kp_value){KP_VALUE_BUFFER, 0, {.bits = call->adopted[i].buffer}};
    return true;
  }
  kp_stream stream = 0;
  if (call->used.adopted == MOST_ARRAYS || !find_default_stream(&stream, "cuda")) return false;
  PyObject* export = keep(call, PyObject_GetAttr(array, names.dlpack));
  PyObject* none = export ? keep(call, PyTuple_New(0)) : NULL;
  PyObject* capsule = none ? keep(call, PyObject_Call(export, none, keywords)) : NULL;
  void* tensor = capsule ? PyCapsule_GetPointer(capsule, "dltensor") : NULL;
  if (!tensor) return false;
  PyThreadState* thread = PyEval_SaveThread();
  const kp_status status =
      kp_buffer_from_dlpack(tensor, KP_BUFFER_READ_ONLY, stream, &out->as.bits);
  PyEval_RestoreThread(thread);
  if (status != KP_OK) return false;
  out->tag = KP_VALUE_BUFFER;
  call->adopted[call->used.adopted++] = (Adopted){array, out->as.bits};
  return PyCapsule_SetName(capsule, "used_dltensor") == 0;
}
