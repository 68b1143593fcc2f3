/* Finds the binding's classes, and adds to its module Entry. */
#include "entry.h"

Classes classes;
Names names;

static VALUE lasting_constant(VALUE scope, const char* name) {
  VALUE found =
      rb_const_defined(scope, rb_intern(name)) ? rb_const_get(scope, rb_intern(name)) : Qnil;
  rb_gc_register_mark_object(found);
  return found;
}

RUBY_FUNC_EXPORTED void Init_ruby_entry(void) {
  VALUE kernport = lasting_constant(rb_cObject, "Kernport");
  classes = (Classes){lasting_constant(kernport, "Entry"),   lasting_constant(kernport, "Buffer"),
                      lasting_constant(kernport, "Stream"),  lasting_constant(kernport, "Texture"),
                      lasting_constant(kernport, "Pointer"), lasting_constant(kernport, "DType"),
                      lasting_constant(rb_cObject, "Data")};
  if (!RB_TYPE_P(classes.data, T_CLASS) || !rb_respond_to(classes.data, rb_intern("define")))
    classes.data = Qnil;
  names = (Names){.stream_option = ID2SYM(rb_intern("stream")),
                  .handle = rb_intern("@handle"),
                  .launching = rb_intern("@launching"),
                  .bound_stream = rb_intern("@bound_stream"),
                  .address = rb_intern("@address"),
                  .code = rb_intern("@code"),
                  .type = rb_intern("@type"),
                  .shape = rb_intern("@shape"),
                  .release = rb_intern("@release"),
                  .fiber_stream = rb_intern("kernport_stream"),
                  .general_call = rb_intern("general_call"),
                  .finish_launch = rb_intern("finish_launch"),
                  .finish_bound = rb_intern("finish_bound")};
  define_symbols();
  define_variables();
  define_launches();
  define_buffers();
  define_maps();
  define_packing();
}
