/* Ruby's values as kp_values. */
#include <ruby/encoding.h>

#include "entry.h"

/* A longer Array is for a pointer, and a deeper value may contain itself. */
enum { LONGEST_ARRAY = 64, DEEPEST = 8 };

__attribute__((noinline)) bool copy_text(Call* call, VALUE text, const char** copy) {
  if (SYMBOL_P(text)) text = rb_sym2str(text);
  if (!RB_TYPE_P(text, T_STRING)) return false;
  const size_t size = (size_t)RSTRING_LEN(text);
  if (size >= MOST_TEXT - call->used_text) return false;
  char* own = &call->text[call->used_text];
  const char* bytes = RSTRING_PTR(text);
  for (size_t i = 0; i < size; ++i) {
    own[i] = bytes[i];
    if (own[i] == '\0') return false;
  }
  own[size] = '\0';
  call->used_text += size + 1;
  *copy = own;
  return true;
}

/* Null if there is no room. */
static kp_value* add_items(Call* call, uint32_t tag, size_t count, kp_value* out) {
  if (count > MOST_VALUES - call->used_values) return NULL;
  kp_value* items = &call->values[call->used_values];
  call->used_values += count;
  *out = (kp_value){tag, (uint32_t)count, {.items = items}};
  return items;
}

static bool read_array(Call* call, VALUE array, kp_value* out, int depth) {
  const long count = RARRAY_LEN(array);
  kp_value* items =
      count <= LONGEST_ARRAY ? add_items(call, KP_VALUE_LIST, (size_t)count, out) : NULL;
  for (long i = 0; items && i < count; ++i) {
    if (!read_value(call, RARRAY_AREF(array, i), &items[i], depth + 1)) return false;
  }
  return items;
}

typedef struct {
  Call* call;
  kp_value* next; /* null once a field has been declined */
  int depth;
} Fields;

static int read_field(VALUE name, VALUE value, VALUE state) {
  Fields* fields = (Fields*)state;  // NOLINT(performance-no-int-to-ptr)
  kp_value* out = fields->next++;
  if (read_value(fields->call, value, out, fields->depth + 1) &&
      read_text(fields->call, name, known_symbol(name), &out->name))
    return ST_CONTINUE;
  fields->next = NULL;
  return ST_STOP;
}

static bool read_hash(Call* call, VALUE hash, kp_value* out, int depth) {
  Fields fields = {call, add_items(call, KP_VALUE_RECORD, RHASH_SIZE(hash), out), depth};
  if (fields.next) rb_hash_foreach(hash, read_field, (VALUE)&fields);
  return fields.next;
}

/* A Struct or a Data. */
static bool read_record(Call* call, VALUE record, kp_value* out, int depth) {
  VALUE members = rb_struct_members(record);
  const long count = RARRAY_LEN(members);
  Fields fields = {call, add_items(call, KP_VALUE_RECORD, (size_t)count, out), depth};
  for (long i = 0; fields.next && i < count; ++i)
    read_field(RARRAY_AREF(members, i), rb_struct_aref(record, LONG2FIX(i)), (VALUE)&fields);
  return fields.next;
}

static bool is_a(VALUE value, VALUE kind) {
  return !NIL_P(kind) && RTEST(rb_obj_is_kind_of(value, kind));
}

__attribute__((noinline)) bool read_other_value(Call* call, VALUE value, kp_value* out, int depth) {
  if (depth == DEEPEST) return false;
  switch (rb_type(value)) {
    case T_NIL: *out = (kp_value){KP_VALUE_NULL}; return true;
    case T_TRUE:
    case T_FALSE: *out = (kp_value){KP_VALUE_BOOL, 0, {.integer = value == Qtrue}}; return true;
    case T_FLOAT: *out = (kp_value){KP_VALUE_REAL, 0, {.real = RFLOAT_VALUE(value)}}; return true;
    case T_SYMBOL:
      *out = (kp_value){KP_VALUE_TEXT};
      return rb_enc_get_index(value) != rb_ascii8bit_encindex() &&
             read_text(call, value, known_symbol(value), &out->as.text);
    case T_ARRAY: return read_array(call, value, out, depth);
    case T_HASH: return read_hash(call, value, out, depth);
    case T_STRUCT:
      return (is_a(value, rb_cStruct) || is_a(value, classes.data)) &&
             read_record(call, value, out, depth);
    default:
      if (is_a(value, classes.buffer))
        return read_bits(KP_VALUE_BUFFER, lasting_variable(value, names.handle), out);
      if (is_a(value, classes.texture))
        return read_bits(KP_VALUE_TEXTURE, lasting_variable(value, names.handle), out);
      return is_a(value, classes.pointer) &&
             read_bits(KP_VALUE_ADDRESS, rb_ivar_get(value, names.address), out);
  }
}
