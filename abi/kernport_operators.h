/* What PyTorch and XLA call to launch a shaped kernel, with no script in between. The rules of
 * kernport.h hold. */
#ifndef KERNPORT_OPERATORS_H
#define KERNPORT_OPERATORS_H

#include <kernport/kernport.h>

#ifdef __cplusplus
extern "C" {
#endif

/* Handlers of XLA's foreign function interface, which take an XLA_FFI_CallFrame. The attribute
 * "kernel" is the handle; "inputs" and "outputs" have the parameters' names for the operands and
 * the results, between spaces; and "_n" is the number for the parameter n. */
void* kp_xla_cpu_handler(void* frame);
void* kp_xla_cuda_handler(void* frame);

/* An operator that returns new tensors, and changes none. */
typedef struct kp_torch_operator {
  uint64_t struct_size; /* sizeof(kp_torch_operator) */
  /* The address of a function of PyTorch's C shim, such as "aoti_torch_get_dim"; or null. */
  void* (*find)(const char* name);
  /* A letter for each input and then each result. 't' is a tensor that is made contiguous, 's' one
   * that is left as it is, 'i' an integer, 'f' a real, 'b' a bool, 'e' a result and 'z' one that
   * starts as zeros. */
  const char* kinds;
  const uint64_t* order; /* for each of the kernel's arguments, its place in `kinds` */
  uint64_t count;        /* of those */
  /* Is called for inputs that are unlike any lately. `key` has each tensor's kp_dtype, rank and
   * sizes, and each integer. It points `answer` to the kp_kernel and the same for each result, and
   * returns null; or it returns a message. Either must last until this thread's next call of it. */
  const char* (*plan)(const int64_t* key, const int64_t** answer);
} kp_torch_operator;

/* Makes a boxed kernel for aoti_torch_library_impl, which throws C++ exceptions. It lasts for ever,
 * and so must `plan`. After 256 it is a KP_OUT_OF_MEMORY_ERROR, and if PyTorch lacks a function, a
 * KP_NOT_FOUND_ERROR. */
kp_status kp_torch_kernel_create(const kp_torch_operator* definition, void** boxed);

#ifdef __cplusplus
}
#endif

#endif
