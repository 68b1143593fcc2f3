/* Compiled as pedantic C11 and as C++20. The bindings depend on these layouts. */
#include <assert.h>
#include <kernport/kernport.h>
#include <kernport/kernport_module.h>
#include <stddef.h>

static_assert(sizeof(kp_value) == 24 && offsetof(kp_value, name) == 16, "kp_value");
static_assert(sizeof(kp_extent) == 32, "kp_extent");
static_assert(sizeof(kp_packet) == 56 && offsetof(kp_packet, stream) == 32, "kp_packet");
static_assert(offsetof(kp_launch_options, threads) == 8, "threads");
static_assert(offsetof(kp_launch_options, grid) == 40, "grid");
static_assert(offsetof(kp_launch_options, block) == 72, "block");
static_assert(offsetof(kp_launch_options, shared) == 104, "shared");
static_assert(offsetof(kp_launch_options, stream) == 112, "stream");
static_assert(offsetof(kp_launch_options, flags) == 120, "flags");
static_assert(offsetof(kp_launch_options, cluster) == 128, "cluster");
static_assert(sizeof(kp_launch_options) == 160, "kp_launch_options");
static_assert(sizeof(kp_memory_usage) == 64, "kp_memory_usage");
static_assert(sizeof(kp_foreign_memory) == 80 && offsetof(kp_foreign_memory, dtype) == 40,
              "kp_foreign_memory");
static_assert(sizeof(kp_texture_options) == 48, "kp_texture_options");
static_assert(sizeof(kp_tuning) == 32, "kp_tuning");
static_assert(offsetof(kp_module, abi_version) == 0, "the version comes first");
