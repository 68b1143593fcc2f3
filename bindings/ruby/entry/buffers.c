/* The allocation and the release of buffers, with no finalizer of Ruby's. */
#include <ruby.h>
#include <ruby/ractor.h>
#include <ruby/thread.h>

#include "entry.h"

enum { MOST_AXES = 8 };

static VALUE releaser_class;
static VALUE named_types; /* a Hash: the DType for each Symbol that has been used */
static rb_ractor_local_key_t in_main_ractor;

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
  return Qnil;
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

static VALUE type_for(VALUE dtype) {
  VALUE type = rb_hash_lookup(named_types, dtype);
  if (!NIL_P(type)) return type;
  type = rb_funcall(classes.dtype, rb_intern("resolve"), 1, dtype);
  if (SYMBOL_P(dtype)) rb_hash_aset(named_types, dtype, type);
  return type;
}

VALUE allocate_buffer(VALUE shape, VALUE type, uint32_t flags) {
  const bool is_array = RB_TYPE_P(shape, T_ARRAY);
  Allocation own = {NUM2UINT(lasting_variable(type, names.code)), flags, fiber_stream(),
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
  if (!has_class(shape, rb_cArray) || !OBJ_FROZEN(shape))
    shape = rb_obj_freeze(rb_ary_new_from_values((long)own.rank, sizes));
  rb_ivar_set(buffer, names.shape, shape);
  return buffer;
}

/* Kernport.empty and Kernport.zeros, which it is prepended to. */
static VALUE create(int count, VALUE* given, uint32_t flags) {
  const bool is_usual = count == 2 && !rb_keyword_given_p() && !rb_block_given_p() &&
                        RTEST(rb_ractor_local_storage_value(in_main_ractor));
  VALUE buffer = is_usual ? allocate_buffer(given[0], type_for(given[1]), flags) : Qnil;
  return NIL_P(buffer) ? rb_call_super_kw(count, given, RB_PASS_CALLED_KEYWORDS) : buffer;
}

static VALUE create_empty(int count, VALUE* given, VALUE self) {
  (void)self;
  return create(count, given, 0);
}

static VALUE create_zeros(int count, VALUE* given, VALUE self) {
  (void)self;
  return create(count, given, KP_BUFFER_ZEROED);
}

void define_buffers(void) {
  named_types = rb_funcall(rb_hash_new(), rb_intern("compare_by_identity"), 0);
  rb_gc_register_mark_object(named_types);
  in_main_ractor = rb_ractor_local_storage_value_newkey();
  rb_ractor_local_storage_value_set(in_main_ractor, Qtrue);
  releaser_class = rb_define_class_under(classes.entry, "Releaser", rb_cObject);
  rb_gc_register_mark_object(releaser_class);
  rb_undef_alloc_func(releaser_class);
  rb_define_method(releaser_class, "call", call_releaser, 0);
  VALUE creation = rb_define_module_under(classes.entry, "Creation");
  rb_ext_ractor_safe(true); /* so that another Ractor gets the binding's own refusal */
  rb_define_method(creation, "empty", create_empty, -1);
  rb_define_method(creation, "zeros", create_zeros, -1);
  rb_ext_ractor_safe(false);
}
