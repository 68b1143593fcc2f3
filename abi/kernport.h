/* The interface between a host program and the Kernport loader, libkernport.so.
 *
 * These rules hold for every function unless it says otherwise:
 *   Errors     It returns a kp_status. After a failure kp_last_error() has the message, the
 *              outputs are untouched, and there is nothing to clean up.
 *   Threads    Any thread may call it at any time, with any handle.
 *   Blocking   It returns at once. Those that may wait are marked [blocks].
 *   Ownership  It keeps no pointer that it was given. Text and values that it returns belong to the
 * calling thread, and last until that thread next calls a function that returns the same. CUDA It
 * does not start CUDA, so the process may still fork. Those that do are marked [starts the device].
 */
#ifndef KERNPORT_H
#define KERNPORT_H

#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

/* ---- Errors ---------------------------------------------------------------------------- */

typedef int32_t kp_status;
enum {
  KP_OK = 0,
  KP_ARGUMENT_ERROR = 1,  /* a wrong value, or a null, stale or wrong-kind handle */
  KP_NOT_FOUND_ERROR = 2, /* no such name in the library */
  KP_COMPILE_ERROR = 3,
  KP_LIBRARY_ERROR = 4, /* a file that is missing or cannot be loaded, or a closed library */
  KP_LAUNCH_ERROR = 5,  /* a launch past a limit, or of a kernel that the device cannot run */
  KP_OUT_OF_MEMORY_ERROR = 6,
  KP_DEVICE_ERROR = 7,
  KP_FATAL_DEVICE_ERROR = 8, /* the GPU cannot be used again until the process restarts */
  KP_SYSTEM_ERROR = 9,       /* the operating system refused something else */
  KP_WOULD_BLOCK = 10        /* only from kp_kernel_try_launch_packed; sets no message */
};

/* The message of this thread's last failure. Lasts until its next failure. Never null. */
const char* kp_last_error(void);

/* The loader's version, such as "1.2.0". Static. */
const char* kp_version(void);

/* ---- Handles --------------------------------------------------------------------------- */

/* A handle is an opaque number, never 0. One that has been released is recognised as stale. */
typedef uint64_t kp_device;
typedef uint64_t kp_stream;
typedef uint64_t kp_buffer;
typedef uint64_t kp_library;
typedef uint64_t kp_kernel;

/* ---- Devices --------------------------------------------------------------------------- */

/* The device that this thread's buffers and launches use: the one that KERNPORT_DEVICE names, or
 * the first GPU, or the CPU where there is none. Device and default stream handles belong to the
 * loader, and are never released. [blocks] [starts the device] */
kp_status kp_device_current(kp_device* device);

/* "cuda" or "cpu". */
kp_status kp_device_kind(kp_device device, const char** kind);

/* Such as "NVIDIA H100 80GB HBM3". */
kp_status kp_device_name(kp_device device, const char** name);

/* The stream that the device uses when a launch names none. */
kp_status kp_device_default_stream(kp_device device, kp_stream* stream);

/* Waits for all queued work, and reports a fault in it. [blocks] */
kp_status kp_device_synchronize(kp_device device);

/* Makes a stream on the current device. Its launches may run beside those of other such streams,
 * and are in order with all that the default stream does, which includes every copy. The caller
 * releases it. [blocks] [starts the device] */
kp_status kp_stream_create(kp_stream* stream);

/* Ends the handle. The work that is queued on it goes on. */
kp_status kp_stream_release(kp_stream stream);

/* Waits for its queued work, and reports a fault in it. [blocks] */
kp_status kp_stream_synchronize(kp_stream stream);

/* ---- Values ---------------------------------------------------------------------------- */

/* The type of a buffer's elements. */
typedef uint32_t kp_dtype;
enum {
  KP_BYTES = 0, /* in a copy: the buffer's own representation, whatever its dtype */
  KP_BOOL = 1,
  KP_INT8 = 2,
  KP_INT16 = 3,
  KP_INT32 = 4,
  KP_INT64 = 5,
  KP_UINT8 = 6,
  KP_UINT16 = 7,
  KP_UINT32 = 8,
  KP_UINT64 = 9,
  KP_FLOAT32 = 10,
  KP_FLOAT64 = 11,
  KP_FLOAT16 = 12,
  KP_BFLOAT16 = 13,
  KP_COMPLEX64 = 14,
  KP_COMPLEX128 = 15
  /* A library's own types have other numbers, which last as long as the process. */
};

/* Finds a dtype by NumPy's name for it, such as "float32". */
kp_status kp_dtype_find(const char* name, kp_dtype* dtype);

/* JSON: {"dtype", "name", "kind", "size"}, with "element" and "members" where it has them. */
kp_status kp_dtype_describe(kp_dtype dtype, const char** json);

enum {
  KP_VALUE_NULL = 0,         /* a null pointer */
  KP_VALUE_BOOL = 1,         /* as.integer, 0 or 1 */
  KP_VALUE_INTEGER = 2,      /* as.integer */
  KP_VALUE_UNSIGNED = 3,     /* as.bits */
  KP_VALUE_WIDE_INTEGER = 4, /* an integer past 64 bits: as.real is the nearest double */
  KP_VALUE_REAL = 5,         /* as.real */
  KP_VALUE_BUFFER = 6,       /* as.bits, a kp_buffer */
  KP_VALUE_ADDRESS = 7,      /* as.bits, a device address that nothing checks */
  KP_VALUE_OTHER = 8,        /* always refused; as.text says what it was, for the message */
  KP_VALUE_TEXT = 9,         /* as.text: an enumerator's name, or a host function's const char* */
  KP_VALUE_STREAM = 10,      /* as.bits, a kp_stream, for a host function's cudaStream_t */
  KP_VALUE_LIST = 11,        /* as.items: the elements of an array or a vector */
  KP_VALUE_RECORD = 12,      /* as.items, each with a name: the fields of a struct */
  KP_VALUE_COMPLEX = 13,     /* as.items: the real part and the imaginary */
  KP_VALUE_BYTES = 14        /* as.text: a union, or a struct with bit-fields */
};

/* A host's value. The loader converts it to the declared type, or refuses it. */
typedef struct kp_value {
  uint32_t tag;
  uint32_t count; /* of items or bytes; else 0 */
  union {
    int64_t integer;
    uint64_t bits;
    double real;
    const char* text;
    const struct kp_value* items;
  } as;
  const char* name; /* the parameter or field that it is for; null to go by position */
} kp_value;

/* ---- Buffers --------------------------------------------------------------------------- */

enum { KP_BUFFER_ZEROED = 1 };

/* Allocates a row-major array on the current device. The caller releases it.
 * [blocks] [starts the device] */
kp_status kp_buffer_create(kp_dtype dtype, const int64_t* shape, uint64_t rank, uint32_t flags,
                           kp_buffer* buffer);

/* Ends the handle. The memory stays until the work already queued on it is done. */
kp_status kp_buffer_release(kp_buffer buffer);

/* Replaces all the elements with `size` bytes of host data. Data of another dtype is converted
 * as arguments are; if one element does not fit, nothing is written. [blocks] */
kp_status kp_buffer_write(kp_buffer buffer, kp_dtype dtype, const void* data, uint64_t size);

/* The same, from one tagged value for each element. [blocks] */
kp_status kp_buffer_write_values(kp_buffer buffer, const kp_value* values, uint64_t count);

/* Waits for queued work, then copies all the elements to the host. `dtype` is the buffer's own,
 * or KP_BYTES. [blocks] */
kp_status kp_buffer_read(kp_buffer buffer, kp_dtype dtype, void* data, uint64_t size);

/* The same, as a KP_VALUE_LIST of tagged values. [blocks] */
kp_status kp_buffer_read_values(kp_buffer buffer, kp_value* list);

/* `shape` lasts as long as the buffer. */
kp_status kp_buffer_layout(kp_buffer buffer, kp_dtype* dtype, const int64_t** shape,
                           uint64_t* rank);

/* Copies between two buffers of one dtype and length. [blocks] */
kp_status kp_buffer_copy(kp_buffer destination, kp_buffer source);

/* ---- Libraries ------------------------------------------------------------------------- */

/* One build option. `name` is "defines" (the value is "X" or "X=1"), "include_dirs", "libraries",
 * "arch", "instantiate", "export", "target" or "flags". Repeat a name to give it several values. */
typedef struct kp_build_option {
  const char* name;
  const char* value;
} kp_build_option;

/* Loads one kernel library, or builds source files into one through the disk cache. A kernel
 * library is native code: load only what you trust. The caller releases it. [blocks] */
kp_status kp_library_load(const char* const* paths, uint64_t path_count,
                          const kp_build_option* options, uint64_t option_count,
                          kp_library* library);

/* Waits for the library's queued work and unloads it. Using it or its kernels is then an error,
 * but their handles must still be released. Closing twice is harmless. [blocks] */
kp_status kp_library_close(kp_library library);

/* Ends the handle. The library is unloaded when its last kernel handle has gone too. [blocks] */
kp_status kp_library_release(kp_library library);

/* JSON, as `kernport inspect --json` prints it. */
kp_status kp_library_describe(kp_library library, const char** json);

/* The names of its kernels, each once and each followed by a newline. */
kp_status kp_library_kernel_names(kp_library library, const char** names);

/* Finds one of the types that its kernels and variables use, such as "Body" or "float4". */
kp_status kp_library_dtype(kp_library library, const char* name, kp_dtype* dtype);

/* A __device__ or __constant__ variable, as a buffer that keeps the library loaded. The caller
 * releases it. [blocks] [starts the device] */
kp_status kp_library_global(kp_library library, const char* name, kp_buffer* buffer);

/* ---- Kernels --------------------------------------------------------------------------- */

/* Finds a kernel by its C++ name, such as "ns::scale<float>". A name that several overloads or
 * instances share stands for them all, and each launch chooses by its arguments. For a library
 * that was loaded from source, a missing instance is built. The caller releases it. [blocks] */
kp_status kp_kernel_find(kp_library library, const char* name, kp_kernel* kernel);

/* Ends the handle. [blocks] */
kp_status kp_kernel_release(kp_kernel kernel);

/* Such as "vadd(const float* a, const float* b, float* c, int n)". */
kp_status kp_kernel_signature(kp_kernel kernel, const char** signature);

/* JSON: the kernel's entry in kp_library_describe. */
kp_status kp_kernel_describe(kp_kernel kernel, const char** json);

/* One to three sizes, x first. A count of 0 means that the option is not given. */
typedef struct kp_extent {
  int64_t count;
  int64_t sizes[3];
} kp_extent;

enum { KP_LAUNCH_COOPERATIVE = 1 }; /* all blocks run at once, so the grid can synchronise */

/* Give `grid` and `block`; or `threads`, with or without `block`. Zero all that you do not set. */
typedef struct kp_launch_options {
  uint64_t struct_size; /* sizeof(kp_launch_options) */
  kp_extent threads;
  kp_extent grid;
  kp_extent block;
  int64_t shared;   /* bytes of dynamic shared memory */
  kp_stream stream; /* 0 for the current device's default stream */
  uint64_t flags;
} kp_launch_options;

/* Checks the arguments against the signature and the sizes against the limits, then queues the
 * kernel. On the CPU device it has finished when this returns. [blocks] [starts the device] */
kp_status kp_kernel_launch(kp_kernel kernel, const kp_launch_options* options,
                           const kp_value* arguments, uint64_t count);

/* Calls a host function, which takes no sizes, with the same checks. `result` gets its value,
 * or KP_VALUE_NULL. [blocks] [starts the device] */
kp_status kp_kernel_call(kp_kernel function, const kp_launch_options* options,
                         const kp_value* arguments, uint64_t count, kp_value* result);

/* kp_kernel_launch, with the same checks, from one block of memory, for bindings in which each FFI
 * argument costs time. The packet, which needs no alignment, holds
 *   the kp_kernel, the argument count (uint64_t), a kp_launch_options, and 8 bytes an argument,
 * each in the form that "packed" names in the parameter's description: "integer" (int64_t),
 * "unsigned" (uint64_t), "bool" (int64_t), "real" (double) or "buffer" (kp_buffer). A kernel
 * with a parameter that has no such form takes tagged values only.
 * [blocks] [starts the device] */
kp_status kp_kernel_launch_packed(const void* packet);

/* The same, for a caller that holds an interpreter's lock: where the launch would start the
 * device, load code or run on the CPU, it does nothing and returns KP_WOULD_BLOCK. */
kp_status kp_kernel_try_launch_packed(const void* packet);

#ifdef __cplusplus
}
#endif

#endif
