/* The instance variables that launches have read. rb_ivar_get takes 150 instructions for one. */
#include <string.h>

#include "entry.h"

Variable known_variables[1 << VARIABLE_BITS];

static void forget_all(void* known) { memset(known, 0, sizeof known_variables); }

/* The table keeps nothing alive: it is emptied before the collector frees or moves an object. This
 * type has no write barrier, so every collection marks it, and an incremental one again at its end.
 */
static const rb_data_type_t watcher_type = {"Kernport variables",
                                            {.dmark = forget_all, .dcompact = forget_all}};

VALUE learn_variable(VALUE object, ID name, Variable* place) {
  VALUE value = rb_ivar_get(object, name);
  if (!NIL_P(value)) *place = (Variable){object, name, value};
  return value;
}

void forget_variables(void) { forget_all(known_variables); }

static VALUE forget_from_ruby(VALUE self) {
  forget_variables();
  return self;
}

void define_variables(void) {
  rb_gc_register_mark_object(rb_data_typed_object_wrap(0, known_variables, &watcher_type));
  rb_define_singleton_method(classes.entry, "forget_variables", forget_from_ruby, 0);
}
