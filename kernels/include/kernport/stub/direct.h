/* What the direct stubs need, which a program calls with no loader. Included once, by the library's
 * description, which is compiled without CUDA's headers. */
#include <kernport/kernport_module.h>
#include <stdio.h>

enum { kernport_invalid_value = 1, kernport_unknown_error = 999 }; /* of cudaError_t */

#define KERNPORT_REQUIRE(address) \
  if (!(address)) return kernport_invalid_value

/* A stub's sizes, as kernport_queue_kernel takes them. */
#define KERNPORT_SIZES \
  (const uint32_t[]) { grid_x, grid_y, grid_z, block_x, block_y, block_z, shared }

/* One call of a host function. */
typedef struct kernport_host_call {
  kp_launch launch;
  int failed;
} kernport_host_call;

/* A status has no room for an exception's message, so that goes to stderr. */
static inline void kernport_fail_call(const kp_launch* launch, const char* message) {
  ((kernport_host_call*)launch)->failed = 1;
  fprintf(stderr, "kernport: %s: %s\n", launch->name, message);
}

static inline kernport_host_call kernport_begin_call(const char* name, void* result) {
  static const kp_host host = {.struct_size = sizeof host, .fail = kernport_fail_call};
  return (kernport_host_call){
      {.struct_size = sizeof(kp_launch), .host = &host, .name = name, .result = result}, 0};
}

static inline int32_t kernport_end_call(const kernport_host_call* call, int32_t status) {
  return call->failed ? kernport_unknown_error : status;
}
