/* The allocation and the release of buffers, with no finalizer of Ruby's. */
#include <ruby/thread.h>

#include "entry.h"

enum { MOST_AXES = 8 };

static VALUE releaser_class;

/* Lets other threads run meanwhile, if there are any. It raises nothing, so it suits a finalizer.
 */
static void run_unlocked(void* (*work)(void*), void* state) {
  if (rb_thread_alone() || !rb_thread_call_without_gvl2(work, state, NULL, NULL)) work(state);
}

static void* release_now(void* handle) {
  kp_buffer_release((uintptr_t)handle);
  return handle;
}

static void release_handle(void* handle) { run_unlocked(release_now, handle); }

/* Its data is the handle, or null once that is released. The collector frees it after its sweep. */
static const rb_data_type_t releaser_type = {
    "Kernport buffer", {NULL, release_handle}, .flags = RUBY_TYPED_WB_PROTECTED};

static VALUE call_releaser(VALUE self) {
  void* handle = RTYPEDDATA_DATA(self);
  RTYPEDDATA_DATA(self) = NULL;
  if (handle) release_handle(handle);
  return rb_funcall(classes.entry, names.released, 0);
}

typedef struct {
  kp_dtype dtype;
  uint32_t flags;
  kp_stream stream;
  uint64_t rank;
  int64_t sizes[MOST_AXES];
  kp_buffer made;
} Allocation;

static void* allocate_now(void* state) {
  Allocation* own = state;
  kp_stream previous = 0;
  if (own->stream != 0 && kp_stream_select(own->stream, &previous) != KP_OK) return own;
  kp_buffer_create(own->dtype, own->sizes, own->rank, own->flags | KP_BUFFER_MAY_COLLECT,
                   &own->made);
  if (own->stream != 0) kp_stream_select(previous, NULL);
  return own;
}

/* Takes a shape, a DType and flags. Returns a Buffer, as Buffer.new does; or nil, also for a
 * failure. */
static VALUE allocate(VALUE self, VALUE shape, VALUE type, VALUE flags) {
  (void)self;
  const bool is_array = RB_TYPE_P(shape, T_ARRAY);
  Allocation own = {NUM2UINT(rb_ivar_get(type, names.code)), NUM2UINT(flags), fiber_stream(),
                    is_array ? (uint64_t)RARRAY_LEN(shape) : 1};
  VALUE sizes[MOST_AXES];
  if (own.rank > MOST_AXES) return Qnil;
  for (long axis = 0; axis < (long)own.rank; ++axis) {
    sizes[axis] = is_array ? RARRAY_AREF(shape, axis) : shape;
    if (!FIXNUM_P(sizes[axis])) return Qnil;
    own.sizes[axis] = FIX2LONG(sizes[axis]);
  }
  VALUE releaser = rb_data_typed_object_wrap(releaser_class, NULL, &releaser_type);
  run_unlocked(allocate_now, &own);
  if (own.made == 0) return Qnil;
  RTYPEDDATA_DATA(releaser) = (void*)own.made;  // NOLINT(performance-no-int-to-ptr)
  VALUE buffer = rb_obj_alloc(classes.buffer);
  rb_ivar_set(buffer, names.handle, ULL2NUM(own.made));
  rb_ivar_set(buffer, names.release, releaser);
  rb_ivar_set(buffer, names.type, type);
  rb_ivar_set(buffer, names.shape, rb_obj_freeze(rb_ary_new_from_values((long)own.rank, sizes)));
  return buffer;
}

void define_buffers(void) {
  releaser_class = rb_define_class_under(classes.entry, "Releaser", rb_cObject);
  rb_gc_register_mark_object(releaser_class);
  rb_undef_alloc_func(releaser_class);
  rb_define_method(releaser_class, "call", call_releaser, 0);
  rb_define_singleton_method(classes.entry, "allocate", allocate, 3);
}
