/* Kernport.map, for values that are like those of an earlier call. Compiler::Mapping says what they
 * must be like, in a Repeat, and each block's Definition has its latest few. */
#include "entry.h"

/* The fields of a Repeat. */
enum { TRAITS, DTYPE, KERNEL, EXTENTS, TYPE, SHAPE, SIZE, SIZES };
enum { MOST_ARGUMENTS = 32 };

static VALUE definitions; /* as Definition.known, once the compiler has been loaded */
static VALUE sequence_class;
static VALUE dtype_keyword;
static ID id_of, id_captured, id_names, id_repeats;

typedef struct {
  int count;
  VALUE items[MOST_ARGUMENTS];
} Arguments;

static bool add(Arguments* arguments, VALUE value) {
  if (arguments->count == MOST_ARGUMENTS) return false;
  arguments->items[arguments->count++] = value;
  return true;
}

static bool add_all(Arguments* arguments, VALUE array) {
  for (long i = 0; i < RARRAY_LEN(array); ++i) {
    if (!add(arguments, RARRAY_AREF(array, i))) return false;
  }
  return true;
}

static bool are_same_shapes(VALUE one, VALUE other) {
  const long rank = RARRAY_LEN(one);
  if (RARRAY_LEN(other) != rank) return false;
  for (long axis = 0; axis < rank; ++axis) {
    if (RARRAY_AREF(one, axis) != RARRAY_AREF(other, axis)) return false;
  }
  return true;
}

/* A trait is Float or Integer; an Array of a buffer's type, its shape, and the arguments after it;
 * or an Array of just the object, which is then no argument. */
static bool add_if_like(Arguments* arguments, VALUE value, VALUE trait) {
  if (trait == rb_cFloat) return RB_FLOAT_TYPE_P(value) && add(arguments, value);
  if (trait == rb_cInteger) return FIXNUM_P(value) && add(arguments, value);
  if (RARRAY_LEN(trait) == 1) return value == RARRAY_AREF(trait, 0);
  return has_class(value, classes.buffer) &&
         rb_ivar_get(value, names.type) == RARRAY_AREF(trait, 0) &&
         are_same_shapes(rb_ivar_get(value, names.shape), RARRAY_AREF(trait, 1)) &&
         add(arguments, value) && add_all(arguments, RARRAY_AREF(trait, 2));
}

/* Returns the result, or nil. */
static VALUE try_repeat(VALUE repeat, const Arguments* values, VALUE dtype) {
  VALUE traits = RARRAY_AREF(repeat, TRAITS);
  Arguments arguments;
  arguments.count = 0;
  bool is_like = RARRAY_LEN(traits) == values->count && RARRAY_AREF(repeat, DTYPE) == dtype &&
                 add_all(&arguments, RARRAY_AREF(repeat, EXTENTS));
  for (int i = 0; is_like && i < values->count; ++i)
    is_like = add_if_like(&arguments, values->items[i], RARRAY_AREF(traits, i));
  if (!is_like) return Qnil;
  VALUE result = allocate_buffer(RARRAY_AREF(repeat, SHAPE), RARRAY_AREF(repeat, TYPE), 0);
  const bool has_launched = !NIL_P(result) && add(&arguments, result) &&
                            add(&arguments, RARRAY_AREF(repeat, SIZE)) &&
                            try_launch(RARRAY_AREF(repeat, KERNEL), arguments.count,
                                       arguments.items, RARRAY_AREF(repeat, SIZES));
  return has_launched ? result : Qnil;
}

static VALUE repeat_map(int count, const VALUE* operands, VALUE dtype, VALUE block) {
  VALUE definition = rb_hash_lookup(definitions, rb_funcall(sequence_class, id_of, 1, block));
  if (NIL_P(definition) || count > MOST_ARGUMENTS) return Qnil;
  VALUE repeats = rb_ivar_get(definition, id_repeats);
  Arguments values;
  values.count = count;
  memcpy(values.items, operands, (size_t)count * sizeof *operands);
  if (RARRAY_LEN(repeats) > 0 && RARRAY_LEN(rb_ivar_get(definition, id_names)) > 0 &&
      !add_all(&values, rb_funcall(definition, id_captured, 1, block)))
    return Qnil;
  VALUE result = Qnil;
  for (long i = 0; NIL_P(result) && i < RARRAY_LEN(repeats); ++i)
    result = try_repeat(RARRAY_AREF(repeats, i), &values, dtype);
  return result;
}

static VALUE map(int count, VALUE* given, VALUE self) {
  (void)self;
  const bool has_keywords = rb_keyword_given_p();
  VALUE dtype = has_keywords ? rb_hash_lookup(given[count - 1], dtype_keyword) : Qnil;
  const bool is_usual =
      rb_block_given_p() && (!has_keywords || (!NIL_P(dtype) && RHASH_SIZE(given[count - 1]) == 1));
  VALUE result = is_usual ? repeat_map(count - has_keywords, given, dtype, rb_block_proc()) : Qnil;
  return NIL_P(result) ? rb_call_super_kw(count, given, RB_PASS_CALLED_KEYWORDS) : result;
}

static VALUE maps_for(VALUE self, VALUE known) {
  definitions = known;
  rb_gc_register_mark_object(known);
  VALUE maps = rb_define_module_under(self, "Maps");
  rb_define_method(maps, "map", map, -1);
  return maps;
}

void define_maps(void) {
  sequence_class = rb_path2class("RubyVM::InstructionSequence");
  rb_gc_register_mark_object(sequence_class);
  dtype_keyword = ID2SYM(rb_intern("dtype"));
  id_of = rb_intern("of");
  id_captured = rb_intern("captured");
  id_names = rb_intern("@names");
  id_repeats = rb_intern("@repeats");
  rb_define_singleton_method(classes.entry, "maps_for", maps_for, 1);
}
