/* What a header from `kernport stubs --lang c` calls to make typed handles. */
#ifndef KERNPORT_DECLARED_H
#define KERNPORT_DECLARED_H

#include <kernport/kernport.h>

/* A kp_expected that can be a constant, since it has JSON in place of a dtype. */
typedef struct kp_declared {
  const char* name;   /* null for void, a plain number or a texture */
  const char* layout; /* for kp_dtype_define; null for void or a texture */
  uint32_t size;
  uint32_t pointers;
  uint32_t flags;
} kp_declared;

/* As kp_kernel_find and then kp_kernel_expect. `room` is scratch memory for `count` items. */
static inline kp_status kp_find_declared(kp_library library, const char* name,
                                         const kp_declared* parameters, kp_expected* room,
                                         uint64_t count, kp_kernel* typed) {
  kp_status status = KP_OK;
  for (uint64_t i = 0; i < count && status == KP_OK; ++i) {
    const kp_declared own = parameters[i];
    const kp_expected expected = {KP_BYTES, own.pointers, own.flags, own.size, own.name};
    room[i] = expected;
    if (own.name) room[i].flags |= KP_EXPECT_LAYOUT;
    if (own.layout) status = kp_dtype_define(own.layout, &room[i].dtype);
  }
  kp_kernel found = 0;
  if (status == KP_OK) status = kp_kernel_find(library, name, &found);
  if (status != KP_OK) return status;
  status = kp_kernel_expect(found, room, count, typed);
  kp_kernel_release(found);
  return status;
}

#endif
