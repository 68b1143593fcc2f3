/* Kernport.map, for values that are like those of an earlier call. Compiler::Traits says what they
 * must be like, in a Repeat, and each block's Definition has its latest few. */
#include "entry.h"

/* The fields of a Repeat. */
enum { TRAITS, KERNEL, EXTENTS, TYPES, IS_SEVERAL, SHAPE, SIZE, SIZES };
enum { MOST_ARGUMENTS = 64 };

static VALUE definitions; /* as Definition.known, once the compiler has been loaded */
static VALUE sequence_class;
static struct {
  VALUE buffer, real, integer, boolean, same, lambda, record;
} kinds;
static ID id_of, id_captured, id_names, id_repeats, id_has_only_locals, id_binding, id_local_get;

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

/* Nil for a block that has not been compiled. */
static VALUE definition_of(VALUE block) {
  return rb_hash_lookup(definitions, rb_funcall(sequence_class, id_of, 1, block));
}

/* As Definition#captured, which it spares the usual case. */
static bool add_captured(Arguments* values, VALUE definition, VALUE block) {
  VALUE captured = rb_ivar_get(definition, id_names);
  if (RARRAY_LEN(captured) == 0) return true;
  if (!RTEST(rb_ivar_get(definition, id_has_only_locals)))
    return add_all(values, rb_funcall(definition, id_captured, 1, block));
  VALUE scope = rb_funcall(block, id_binding, 0);
  for (long i = 0; i < RARRAY_LEN(captured); ++i) {
    if (!add(values, rb_funcall(scope, id_local_get, 1, RARRAY_AREF(captured, i)))) return false;
  }
  return true;
}

static bool add_parts(Arguments* parts, VALUE value, VALUE trait) {
  VALUE kind = RARRAY_AREF(trait, 0);
  if (rb_obj_class(value) != RARRAY_AREF(trait, 1)) return false;
  VALUE detail = RARRAY_AREF(trait, 2);
  if (kind == kinds.lambda)
    return definition_of(value) == detail && add_captured(parts, detail, value);
  if (kind != kinds.record) return add_all(parts, rb_proc_call_with_block(detail, 1, &value, Qnil));
  for (long i = 0; i < FIX2LONG(detail); ++i) {
    if (!add(parts, rb_struct_aref(value, LONG2FIX(i)))) return false;
  }
  return true;
}

static bool add_each_if_like(Arguments* arguments, const Arguments* values, VALUE traits);

/* A trait is one of these Arrays:
 *   [:float], [:integer], [:bool]        an argument
 *   [:buffer, type, shape, extents]      an argument, which the extents follow
 *   [:same, object]                      no argument
 *   [:lambda, Proc, definition, traits]  what it has captured
 *   [:record, class, count, traits]      the members of a Struct or a Data
 *   [:parts, class, splitter, traits]    the parts that the splitter, a Proc, makes of it */
static bool add_if_like(Arguments* arguments, VALUE value, VALUE trait) {
  VALUE kind = RARRAY_AREF(trait, 0);
  if (kind == kinds.buffer) {
    return has_class(value, classes.buffer) &&
           rb_ivar_get(value, names.type) == RARRAY_AREF(trait, 1) &&
           are_same_shapes(rb_ivar_get(value, names.shape), RARRAY_AREF(trait, 2)) &&
           add(arguments, value) && add_all(arguments, RARRAY_AREF(trait, 3));
  }
  if (kind == kinds.real) return RB_FLOAT_TYPE_P(value) && add(arguments, value);
  if (kind == kinds.integer) return FIXNUM_P(value) && add(arguments, value);
  if (kind == kinds.boolean) return (value == Qtrue || value == Qfalse) && add(arguments, value);
  if (kind == kinds.same) return rb_eql(RARRAY_AREF(trait, 1), value);
  Arguments parts;
  parts.count = 0;
  return add_parts(&parts, value, trait) &&
         add_each_if_like(arguments, &parts, RARRAY_AREF(trait, 3));
}

static bool add_each_if_like(Arguments* arguments, const Arguments* values, VALUE traits) {
  bool is_like = RARRAY_LEN(traits) == values->count;
  for (int i = 0; is_like && i < values->count; ++i)
    is_like = add_if_like(arguments, values->items[i], RARRAY_AREF(traits, i));
  return is_like;
}

/* Returns the result, or nil. */
static VALUE try_repeat(VALUE repeat, const Arguments* values) {
  VALUE types = RARRAY_AREF(repeat, TYPES);
  Arguments arguments;
  arguments.count = 0;
  if (!add_all(&arguments, RARRAY_AREF(repeat, EXTENTS)) ||
      !add_each_if_like(&arguments, values, RARRAY_AREF(repeat, TRAITS)))
    return Qnil;
  const VALUE* results = &arguments.items[arguments.count];
  for (long i = 0; i < RARRAY_LEN(types); ++i) {
    VALUE result = allocate_buffer(RARRAY_AREF(repeat, SHAPE), RARRAY_AREF(types, i), 0);
    if (NIL_P(result) || !add(&arguments, result)) return Qnil;
  }
  if (!add(&arguments, RARRAY_AREF(repeat, SIZE)) ||
      !try_launch(RARRAY_AREF(repeat, KERNEL), arguments.count, arguments.items,
                  RARRAY_AREF(repeat, SIZES)))
    return Qnil;
  return RTEST(RARRAY_AREF(repeat, IS_SEVERAL)) ? rb_ary_new_from_values(RARRAY_LEN(types), results)
                                                : results[0];
}

/* The values are the keywords or nil, the operands, and what the block captures. */
static VALUE repeat_map(int count, const VALUE* operands, VALUE keywords, VALUE block) {
  VALUE definition = definition_of(block);
  if (NIL_P(definition) || count >= MOST_ARGUMENTS) return Qnil;
  VALUE repeats = rb_ivar_get(definition, id_repeats);
  Arguments values;
  values.count = 1 + count;
  values.items[0] = keywords;
  memcpy(&values.items[1], operands, (size_t)count * sizeof *operands);
  if (RARRAY_LEN(repeats) == 0 || !add_captured(&values, definition, block)) return Qnil;
  VALUE result = Qnil;
  for (long i = 0; NIL_P(result) && i < RARRAY_LEN(repeats); ++i)
    result = try_repeat(RARRAY_AREF(repeats, i), &values);
  return result;
}

static VALUE map(int count, VALUE* given, VALUE self) {
  (void)self;
  const bool has_keywords = rb_keyword_given_p();
  VALUE keywords = has_keywords ? given[count - 1] : Qnil;
  VALUE result = rb_block_given_p()
                     ? repeat_map(count - has_keywords, given, keywords, rb_block_proc())
                     : Qnil;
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
  kinds.buffer = ID2SYM(rb_intern("buffer"));
  kinds.real = ID2SYM(rb_intern("float"));
  kinds.integer = ID2SYM(rb_intern("integer"));
  kinds.boolean = ID2SYM(rb_intern("bool"));
  kinds.same = ID2SYM(rb_intern("same"));
  kinds.lambda = ID2SYM(rb_intern("lambda"));
  kinds.record = ID2SYM(rb_intern("record"));
  id_has_only_locals = rb_intern("@has_only_locals");
  id_binding = rb_intern("binding");
  id_local_get = rb_intern("local_variable_get");
  id_of = rb_intern("of");
  id_captured = rb_intern("captured");
  id_names = rb_intern("@names");
  id_repeats = rb_intern("@repeats");
  rb_define_singleton_method(classes.entry, "maps_for", maps_for, 1);
}
