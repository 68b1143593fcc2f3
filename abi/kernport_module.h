/* The interface between the loader and a kernel library.
 *
 * A kernel library exports kernport_module(), which describes its kernels, and one stub for each
 * kernel and device:
 *
 *   int32_t stub(const kp_launch* launch, <the kernel's parameters>);
 *
 * Structs, vectors, complex numbers and 16-bit floats reach a stub by address, which is aligned
 * to 8 bytes only.
 *
 * A stub queues the kernel and returns a cudaError_t value, 0 for success, on either device. It
 * may be called from several threads at once, and lets no exception out. The library links to
 * nothing of Kernport: what it needs from the loader arrives in kp_host.
 *
 * These stubs are for the loader alone. For a call with no loader, `kernport build` adds direct
 * stubs, named kernport_launch_NAME, which `kernport stubs --lang c` declares.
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

enum { KP_LAUNCH_GRID_SYNC = 1 }; /* a cooperative launch */
/* CPU only: the arguments may lead to memory that the loader does not know. */
enum { KP_LAUNCH_BARE_ADDRESSES = 2 };

/* One launch, already checked against the device's limits. Valid until the stub returns. */
typedef struct kp_launch {
  uint64_t struct_size;
  const kp_host* host;
  const char* name; /* the kernel's, for messages */
  uint32_t grid[3];
  uint32_t block[3];
  uint32_t shared; /* bytes of dynamic shared memory */
  uint32_t flags;
  void* stream;        /* a cudaStream_t; the loader's own on the CPU */
  void* function;      /* what kp_entry.resolve gave, or null */
  void* result;        /* where a host function's stub puts its value */
  uint32_t cluster[3]; /* zeros unless the caller asks for clusters */
} kp_launch;

/* One block of a kernel that is native CPU code, as in a version 1 CPU build. A block stays on one
 * system thread, which runs no other block meanwhile, so thread-local storage serves as its static
 * shared memory. */
typedef struct kp_cpu_block {
  const kp_launch* launch;
  const void* arguments;
  void* shared; /* dynamic shared memory, at one address for the life of the system thread */
  uint32_t index[3];
  uint32_t single;    /* set once a thread has paused; threads then run one by one */
  uint32_t thread[3]; /* with `single`, the thread to run */
  uint32_t votes;     /* the sum of the votes at the last sync_block */
} kp_cpu_block;

/* Runs the block's threads in order, x fastest, and returns after one that has paused. With
 * `single`, runs only `thread`. */
typedef void (*kp_cpu_threads)(kp_cpu_block* block);

/* Completes a warp's operation. `records` has the `record` of sync_warp for each lane whose bit is
 * set in `lanes`. */
typedef void (*kp_cpu_combine)(void* const* records, uint32_t lanes);

enum { KP_CLAMP = 0, KP_BORDER = 1, KP_WRAP = 2, KP_MIRROR = 3 };

/* On the CPU, a texture or surface object is the address of one of these. */
typedef struct kp_cpu_texture {
  void* texels;     /* packed, x fastest */
  uint32_t size[3]; /* 1 along an axis that it lacks */
  uint32_t rank;    /* 0 for tex1Dfetch */
  uint32_t kind;    /* of a channel: KP_TYPE_SIGNED, KP_TYPE_UNSIGNED or KP_TYPE_FLOAT */
  uint32_t channel_size;
  uint32_t channels;
  uint32_t address[3];
  uint32_t linear;     /* nonzero for the linear filter */
  uint32_t normalized; /* nonzero if coordinates run from 0 to 1 */
  uint32_t scaled;     /* nonzero if integers read as floats */
} kp_cpu_texture;

/* The result of a function that pauses a thread. The resumed thread must first do
 * `*place = paused`, which saves the thread that ran before it. Since the kernel's code does that,
 * a switch of threads jumps straight into the kernel, which the processor can predict. */
typedef struct kp_cpu_turn {
  void* paused;
  void** place;
} kp_cpu_turn;

/* What the loader does for a stub. Later versions only add to its end. */
struct kp_host {
  uint64_t struct_size;
  /* Makes the call fail with this message, which is copied. */
  void (*fail)(const kp_launch* launch, const char* message);

  /* Queues launch->function. `arguments` has the address of each parameter. */
  int32_t (*launch_cuda)(const kp_launch* launch, void** arguments);

  /* The functions from here on are for the CPU only. This one runs each block of a grid, which may
   * differ from the launch that the stub was given.
   * `arguments` is `size` bytes that may be copied; with a size of 0 they may not. */
  int32_t (*launch_cpu)(const kp_launch* launch, kp_cpu_threads threads, const void* arguments,
                        uint64_t size);

  /* These pause the calling thread, whose linear index is `thread`, and run others of its block.
   * Threads that have returned are not waited for. */

  /* Waits for the block, and sets block->votes. */
  kp_cpu_turn (*sync_block)(kp_cpu_block* block, uint32_t thread, uint32_t vote);
  /* Waits for the grid. */
  kp_cpu_turn (*sync_grid)(kp_cpu_block* block, uint32_t thread);
  /* Waits until the lanes of `mask` give the same mask and `combine`, and calls that once. */
  kp_cpu_turn (*sync_warp)(kp_cpu_block* block, uint32_t thread, uint32_t mask,
                           kp_cpu_combine combine, void* record);
  /* Sets `lanes` to those that come to the same `site`. Lower sites go on first. */
  kp_cpu_turn (*converge)(kp_cpu_block* block, uint32_t thread, uint64_t site, uint32_t* lanes);
  /* Lets the block's other threads run. `waiting` says that the thread may be spinning on memory.
   */
  kp_cpu_turn (*yield)(kp_cpu_block* block, uint32_t thread, uint32_t waiting);
  /* Ends the launch with a fault, and does not return. */
  void (*trap)(kp_cpu_block* block, uint32_t thread, const char* message);

  uint32_t cpu_cores;

  /* The function that stands in for a symbol of the CUDA runtime, or null. */
  void* (*runtime_function)(const char* name);
  /* The address of a variable in the PTX of what kp_entry.resolve gave, or null. */
  void* (*cpu_variable)(void* function, const char* symbol);
};

/* ---- Describing ------------------------------------------------------------------------ */

enum {
  KP_TYPE_VOID = 0, /* only behind a pointer */
  KP_TYPE_BOOL = 1,
  KP_TYPE_SIGNED = 2,
  KP_TYPE_UNSIGNED = 3,
  KP_TYPE_FLOAT = 4,
  KP_TYPE_POINTER = 5,
  KP_TYPE_STREAM = 6, /* a host function's cudaStream_t */
  KP_TYPE_BFLOAT = 7,
  KP_TYPE_COMPLEX = 8, /* two floats or two doubles */
  KP_TYPE_ENUM = 9,
  KP_TYPE_ARRAY = 10, /* with a name, a vector such as float4 */
  KP_TYPE_STRUCT = 11,
  KP_TYPE_OPAQUE = 12,  /* bytes */
  KP_TYPE_NAMED = 13,   /* only behind a pointer: whichever struct has this name and size */
  KP_TYPE_TEXTURE = 14, /* cudaTextureObject_t */
  KP_TYPE_SURFACE = 15  /* cudaSurfaceObject_t */
};

/* A field and its offset, or an enumerator and its value. */
typedef struct kp_member {
  const char* name;
  const struct kp_type* type; /* null for an enumerator */
  uint64_t value;
} kp_member;

typedef struct kp_type {
  uint32_t kind;
  uint32_t read_only; /* of a pointer: what it points to is const */
  uint64_t size;
  const struct kp_type* element; /* of a pointer or an array; an enum's integer */
  const char* name;              /* of an enum, a vector or any struct */
  const kp_member* members;
  uint64_t member_count;
  uint64_t alignment; /* of a pointer: that of what it points to; 0 for that of its numbers */
} kp_type;

typedef struct kp_parameter {
  const char* name;     /* null or empty if it has none */
  const char* spelling; /* its type as the source has it, such as "const float*" */
  const kp_type* type;  /* may be null in a kernel that has no stub */
} kp_parameter;

/* How a kernel runs on one kind of device. */
typedef struct kp_entry {
  void (*stub)(void);      /* null if it does not run there */
  const char* unavailable; /* why it has no stub; may be null */
  /* Optional; on the CPU, only with KP_FUNCTION_PTX_ON_CPU. Gives the kernel's cudaFunction_t on
   * the current device, from which the loader learns its limits. Returns a cudaError_t value. */
  int32_t (*resolve)(void** function);
} kp_entry;

/* A host function has no grid. Its stub calls it, and returns when it has returned. */
enum { KP_FUNCTION_HOST = 1 };
/* A __device__ or __constant__ variable, whose type is `result`. Its stub gives its address. */
enum { KP_FUNCTION_VARIABLE = 2 };
/* A kernel that reaches memory through its parameters alone, so that a graph may overlap it. */
enum { KP_FUNCTION_SELF_CONTAINED = 4 };
/* A kernel whose GPU stub only calls launch_cuda, so that it can be a node of a graph. */
enum { KP_FUNCTION_RECORDABLE = 8 };
/* A function that has a kp_details. The module is then the start of a kp_detailed_module. */
enum { KP_FUNCTION_DETAILED = 16 };
/* A variable that is const. */
enum { KP_FUNCTION_READ_ONLY = 32 };
/* A variable that is not listed, and is described so that an instance of a template can share it.
 * Its stub gives a null address if the compiler has dropped it. */
enum { KP_FUNCTION_UNLISTED = 64 };
/* A kernel with __block_size__, whose grid counts clusters and not blocks. */
enum { KP_FUNCTION_GRID_OF_CLUSTERS = 128 };
/* A kernel that may reach one of the variables that the module describes. */
enum { KP_FUNCTION_USES_VARIABLES = 256 };
/* A kernel whose CPU entry has a `resolve`, and a stub that calls launch_cuda. */
enum { KP_FUNCTION_PTX_ON_CPU = 512 };
/* A kernel or a host function whose PTX for the CPU is not optimised, so it has all its bugs. */
enum { KP_FUNCTION_CHECK_BUILD = 1024 };
/* A kernel whose stubs only give launch_cuda their launch and the described parameters, so that a
 * bound launch need call one just once. */
enum { KP_FUNCTION_FORWARDS = 2048 };
/* A function whose kp_default takes a null `value`, and then only tells whether there is one. */
enum { KP_FUNCTION_TELLS_DEFAULTS = 4096 };
/* A kernel that launches no other. One with neither this nor KP_FUNCTION_SELF_CONTAINED is never a
 * node: with driver 580, the work after a graph does not wait for its last kernel's children. */
enum { KP_FUNCTION_CHILDLESS = 8192 };

typedef struct kp_function {
  const char* name; /* qualified, with template arguments and without parameters */
  const kp_parameter* parameters;
  uint32_t parameter_count;
  uint32_t max_threads;   /* from __launch_bounds__, or 0 */
  uint32_t static_shared; /* bytes */
  kp_entry cuda;
  kp_entry cpu;
  uint32_t flags;
  kp_parameter result; /* of a host function; a null type if it gives no value */
} kp_function;

typedef struct kp_module {
  uint32_t abi_version; /* KP_MODULE_ABI_VERSION; first in every version */
  uint32_t function_count;
  const kp_function* functions;
  const char* architectures;   /* the GPU code inside, such as "sm_90 compute_90"; null if none */
  const char* toolkit;         /* the CUDA version that built it; may be null */
  const kp_type* const* types; /* further ones for the host to know, ended by null; may be null */
} kp_module;

/* Stores the default argument of the parameter with this index at `value`, which has room for it
 * and need not be aligned. Returns 0 if the parameter has none. */
typedef int32_t (*kp_default)(uint32_t parameter, void* value);

/* Further facts about a function, which few need. Each field may be zero. Later versions only add
 * to its end. */
typedef struct kp_details {
  uint64_t struct_size;
  uint32_t block[3];   /* the only block that the kernel runs with */
  uint32_t cluster[3]; /* and the only cluster */
  kp_default cuda_default;
  kp_default cpu_default;
  /* Ended by null. Of a kernel: other spellings of its name. Of a variable: first, a name that is
   * the same in every build of its sources. A function whose first is such as
   * "template <class T>" stands for that template, and has no types and no stubs. */
  const char* const* aliases;
} kp_details;

typedef struct kp_detailed_module {
  kp_module module;
  const kp_details* const* details; /* for each function; null unless it is KP_FUNCTION_DETAILED */
} kp_detailed_module;

/* The library's description, which lasts until it is unloaded. Must not start CUDA. */
__attribute__((visibility("default"))) const kp_module* kernport_module(void);

/* A library may export this. The loader calls it before kernport_module(), with the CPU device's
 * table, which is valid for ever. */
__attribute__((visibility("default"))) void kernport_connect(const kp_host* cpu);

#ifdef __cplusplus
}
#endif

#endif
