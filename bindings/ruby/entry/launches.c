/* The calls of kernels and of bound launches. */
#include "entry.h"

static bool read_size(VALUE value, int64_t* size) {
  if (FIXNUM_P(value)) *size = FIX2LONG(value);
  return FIXNUM_P(value);
}

static bool read_extent(VALUE value, kp_extent* extent) {
  const bool is_array = RB_TYPE_P(value, T_ARRAY);
  extent->count = is_array ? RARRAY_LEN(value) : 1;
  if (extent->count < 1 || extent->count > 3) return false;
  for (long axis = 0; axis < extent->count; ++axis) {
    if (!read_size(is_array ? RARRAY_AREF(value, axis) : value, &extent->sizes[axis])) return false;
  }
  return true;
}

static bool read_stream(VALUE value, kp_stream* stream) {
  *stream = rb_obj_class(value) == classes.stream ? handle_of(value) : 0;
  return *stream != 0 || NIL_P(value);
}

static bool read_option(kp_launch_options* options, enum Option option, VALUE value) {
  if (NIL_P(value)) return true;
  switch (option) {
    case THREADS: return read_extent(value, &options->threads);
    case GRID: return read_extent(value, &options->grid);
    case BLOCK: return read_extent(value, &options->block);
    case CLUSTER: return read_extent(value, &options->cluster);
    case SHARED: return read_size(value, &options->shared);
    case STREAM: return read_stream(value, &options->stream);
    default:
      if (value == Qtrue) options->flags |= KP_LAUNCH_COOPERATIVE;
      return value == Qtrue || value == Qfalse;
  }
}

__attribute__((hot, flatten)) static int read_keyword(VALUE name, VALUE value, VALUE state) {
  Call* call = (Call*)state;  // NOLINT(performance-no-int-to-ptr)
  const Symbol* known = known_symbol(name);
  if (known && known->option != OPTION_COUNT) {
    call->is_declined = !read_option(&call->options, known->option, value);
  } else {
    kp_value* out = call->next++;
    call->is_declined =
        !read_value(call, value, out, 0) || !read_text(call, name, known, &out->name);
  }
  return call->is_declined ? ST_STOP : ST_CONTINUE;
}

/* Not const, or the compiler would clear the copy with an instruction that is slow to start. */
kp_launch_options no_options = {sizeof no_options, .flags = KP_LAUNCH_AS_FOUND};

/* `keywords` is a Hash, or nil. */
static bool read_call(Call* call, int count, const VALUE* given, VALUE keywords) {
  call->used_values = (size_t)count + (NIL_P(keywords) ? 0 : RHASH_SIZE(keywords));
  call->used_text = 0;
  call->next = call->values;
  call->is_declined = call->used_values > MOST_VALUES;
  call->options = no_options;
  for (int i = 0; i < count && !call->is_declined; ++i)
    call->is_declined = !read_value(call, given[i], call->next++, 0);
  if (!call->is_declined && !NIL_P(keywords)) rb_hash_foreach(keywords, read_keyword, (VALUE)call);
  if (call->options.stream == 0) call->options.stream = fiber_stream();
  return !call->is_declined;
}

static VALUE call_generally(VALUE self, int count, const VALUE* given, bool has_keywords) {
  return rb_funcallv_kw(self, names.general_call, count, given,
                        has_keywords ? RB_PASS_KEYWORDS : RB_NO_KEYWORDS);
}

/* @launching is the handle, or nil for a host function. */
bool try_launch(VALUE kernel, int count, const VALUE* given, VALUE keywords) {
  VALUE handle = lasting_variable(kernel, names.launching);
  Call call;
  if (!FIXNUM_P(handle) || !read_call(&call, count, given, keywords)) return false;
  const uint64_t arguments = (uint64_t)(call.next - call.values);
  const kp_status status =
      kp_kernel_try_launch(handle_in(handle), &call.options, call.values, arguments);
  return status == KP_OK ||
         (status != KP_ARGUMENT_ERROR &&
          RTEST(rb_funcall(classes.entry, names.finish_launch, 5, INT2FIX(status), handle,
                           ULL2NUM((uintptr_t)&call.options), ULL2NUM((uintptr_t)call.values),
                           ULL2NUM(arguments))));
}

/* Kernel#call. */
__attribute__((hot, flatten)) static VALUE launch_kernel(int count, VALUE* given, VALUE kernel) {
  const bool has_keywords = rb_keyword_given_p();
  if (try_launch(kernel, count - has_keywords, given, has_keywords ? given[count - 1] : Qnil))
    return Qnil;
  return call_generally(kernel, count, given, has_keywords);
}

/* Kernel#apply. */
static VALUE apply_kernel(VALUE kernel, VALUE arguments, VALUE keywords) {
  Check_Type(arguments, T_ARRAY);
  Check_Type(keywords, T_HASH);
  if (try_launch(kernel, RARRAY_LENINT(arguments), RARRAY_CONST_PTR(arguments), keywords))
    return Qnil;
  return rb_call_super(2, (VALUE[]){arguments, keywords});
}

/* A Library's method for a kernel, which is in a hidden instance variable of the same name. */
static VALUE launch_by_name(int count, VALUE* given, VALUE library) {
  return launch_kernel(count, given, lasting_variable(library, rb_frame_this_func()));
}

static VALUE define_shortcut(VALUE self, VALUE library, VALUE name, VALUE kernel) {
  rb_ivar_set(library, rb_to_id(name), kernel);
  forget_variables();
  rb_define_method_id(rb_singleton_class(library), rb_to_id(name), launch_by_name, -1);
  return self;
}

/* BoundLaunch#call. */
static VALUE launch_bound(int count, VALUE* given, VALUE bound) {
  kp_packet packet = {handle_of(bound)};
  if (count > 0) {
    const bool has_keywords = rb_keyword_given_p();
    if (count > 1 || !has_keywords || RHASH_SIZE(given[0]) != 1 ||
        !read_stream(rb_hash_lookup2(given[0], names.stream_option, Qfalse), &packet.stream))
      return call_generally(bound, count, given, has_keywords);
  }
  if (packet.stream == 0) {
    const kp_stream chosen = fiber_stream();
    if (chosen != 0 && !RTEST(lasting_variable(bound, names.bound_stream))) packet.stream = chosen;
  }
  const kp_status status = kp_kernel_try_launch_packed(&packet);
  if (status != KP_OK)
    rb_funcall(classes.entry, names.finish_bound, 3, INT2FIX(status), ULL2NUM(packet.kernel),
               ULL2NUM(packet.stream));
  return Qnil;
}

void define_launches(void) {
  VALUE kernel_call = rb_define_module_under(classes.entry, "KernelCall");
  rb_define_method(kernel_call, "call", launch_kernel, -1);
  rb_define_method(kernel_call, "apply", apply_kernel, 2);
  rb_define_method(rb_define_module_under(classes.entry, "BoundCall"), "call", launch_bound, -1);
  rb_define_singleton_method(classes.entry, "define_shortcut", define_shortcut, 3);
}
