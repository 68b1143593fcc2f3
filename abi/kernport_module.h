/* The interface between the loader and a kernel library.
 *
 * A kernel library exports kernport_module(), which describes its kernels, and one stub for each
 * kernel and device:
 *
 *   int32_t stub(const kp_launch* launch, <the kernel's parameters>);
 *
 * A stub queues the kernel and returns a cudaError_t value, 0 for success, on either device. It
 * may be called from several threads at once, and lets no exception out. The library links to
 * nothing of Kernport: what it needs from the loader arrives in kp_host.
 */
#ifndef KERNPORT_MODULE_H
#define KERNPORT_MODULE_H

#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

#define KP_MODULE_ABI_VERSION 1

/* ---- Launching ------------------------------------------------------------------------- */

typedef struct kp_host kp_host;

/* One launch, already checked against the device's limits. Valid until the stub returns. */
typedef struct kp_launch {
  uint64_t struct_size;
  const kp_host* host;
  uint32_t grid[3];
  uint32_t block[3];
  uint32_t shared; /* bytes of dynamic shared memory */
  void* stream;    /* a cudaStream_t; the loader's own on the CPU */
  void* function;  /* what kp_entry.resolve gave, or null */
} kp_launch;

/* One block of a launch on the CPU. */
typedef struct kp_cpu_block {
  const kp_launch* launch;
  const void* arguments;
  uint32_t index[3];
} kp_cpu_block;

/* Runs the threads of a block. */
typedef void (*kp_cpu_threads)(kp_cpu_block* block);

/* What the loader does for a stub. Later versions only add to its end. */
struct kp_host {
  uint64_t struct_size;
  /* Queues launch->function on the GPU. `arguments` has the address of each parameter. */
  int32_t (*launch_cuda)(const kp_launch* launch, void** arguments);
  /* Runs each block of the grid on the CPU. `arguments` is `size` bytes that may be copied. */
  int32_t (*launch_cpu)(const kp_launch* launch, kp_cpu_threads threads, const void* arguments,
                        uint64_t size);
};

/* ---- Describing ------------------------------------------------------------------------ */

enum {
  KP_TYPE_VOID = 0, /* only behind a pointer */
  KP_TYPE_BOOL = 1,
  KP_TYPE_SIGNED = 2,
  KP_TYPE_UNSIGNED = 3,
  KP_TYPE_FLOAT = 4,
  KP_TYPE_POINTER = 5
};

typedef struct kp_type {
  uint32_t kind;
  uint32_t read_only; /* of a pointer: what it points to is const */
  uint64_t size;
  const struct kp_type* element; /* of a pointer */
} kp_type;

typedef struct kp_parameter {
  const char* name;     /* null or empty if it has none */
  const char* spelling; /* its type as the source has it, such as "const float*" */
  const kp_type* type;  /* may be null in a kernel that has no stub */
} kp_parameter;

/* How a kernel runs on one kind of device. */
typedef struct kp_entry {
  void (*stub)(void);      /* null if it does not run there */
  const char* unavailable; /* why not; may be null */
  /* GPU only, and optional. Gives the kernel's cudaFunction_t on the current device, from which
   * the loader learns its limits. Returns a cudaError_t value. */
  int32_t (*resolve)(void** function);
} kp_entry;

typedef struct kp_function {
  const char* name; /* qualified, with template arguments and without parameters */
  const kp_parameter* parameters;
  uint32_t parameter_count;
  uint32_t max_threads;   /* from __launch_bounds__, or 0 */
  uint32_t static_shared; /* bytes */
  kp_entry cuda;
  kp_entry cpu;
} kp_function;

typedef struct kp_module {
  uint32_t abi_version; /* KP_MODULE_ABI_VERSION; first in every version */
  uint32_t function_count;
  const kp_function* functions;
  const char* architectures; /* the GPU code inside, such as "sm_90 compute_90"; null if none */
  const char* toolkit;       /* the CUDA version that built it; may be null */
} kp_module;

/* The library's description, which lasts until it is unloaded. Must not start CUDA. */
__attribute__((visibility("default"))) const kp_module* kernport_module(void);

#ifdef __cplusplus
}
#endif

#endif
