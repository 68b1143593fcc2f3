/* Binds the CPU build's calls of CUDA's runtime to the loader's stand-in for it. */
#pragma once

#include <stdio.h>

/* The stand-in's function for a symbol, or null. The library or the program defines this. */
__attribute__((visibility("hidden"))) void* kernport_runtime_function(const char* name);

struct kernport_slot {
  void* target;
  const char* name;
};

static void kernport_bind(struct kernport_slot* slot) {
  void* found = kernport_runtime_function(slot->name);
  if (found) slot->target = found;
}

static int kernport_refuse(const char* name) {
  enum { not_supported = 801 };
  fprintf(stderr, "kernport: the CPU device does not have %s\n", name);
  return not_supported;
}

/* A jump leaves the arguments alone, whatever they are. */
#if defined(__x86_64__)
#define KERNPORT_JUMP(slot) "endbr64; jmp *" slot "(%rip)"
#elif defined(__aarch64__)
#define KERNPORT_JUMP(slot) "adrp x16, " slot "; ldr x16, [x16, :lo12:" slot "]; br x16"
#endif

/* Defines the function `name`. It is bound before any other constructor runs. The build defines
 * KERNPORT_RUNTIME_PREFIX. */
#define KERNPORT_THUNK(name)                                                                       \
  static int refuse_##name(void) { return kernport_refuse(#name); }                                \
  static struct kernport_slot slot_##name = {(void*)refuse_##name, KERNPORT_RUNTIME_PREFIX #name}; \
  static void bind_##name(void) { kernport_bind(&slot_##name); }                                   \
  __attribute__((used, section(".init_array.00000"))) static void (*start_##name)(void) =          \
      bind_##name;                                                                                 \
  __asm__(".pushsection .text; .balign 16; .globl " #name "; .hidden " #name "; .type " #name      \
          ", %function; " #name ": " KERNPORT_JUMP("slot_" #name) "; .popsection");
