/* CRuby's compiled entry. It takes the usual calls apart and hands them to the loader. Whatever it
 * does not know, and whatever the loader refuses, goes to the binding's general call, which words
 * the error. So it holds no rule. It never waits either: entry.rb does that. */
#ifndef KERNPORT_RUBY_ENTRY_H
#define KERNPORT_RUBY_ENTRY_H

#include <ruby.h>
/* ruby.h sets the feature macros, so it comes before any header of the system. */
#include <kernport/kernport.h>
#include <stdbool.h>

/* The binding's module Entry, and its classes. `data` is nil before Ruby 3.2. */
typedef struct {
  VALUE entry, buffer, stream, texture, pointer, dtype, data;
} Classes;
extern Classes classes;

enum Option { THREADS, GRID, BLOCK, SHARED, STREAM, COOPERATIVE, CLUSTER, OPTION_COUNT };

typedef struct {
  VALUE stream_option;
  ID handle, launching, bound_stream, address, code, type, shape, release, fiber_stream;
  ID general_call, finish_launch, finish_bound;
} Names;
extern Names names;

enum { MOST_VALUES = 256, MOST_TEXT = 2048 };

/* One launch, on the stack. One that outgrows it takes the general call. Its texts are copies, as
 * the collector may move a String while the launch waits. */
typedef struct {
  size_t used_values, used_text;
  kp_value* next; /* the place of the next argument */
  bool is_declined;
  kp_launch_options options;
  kp_value values[MOST_VALUES];
  char text[MOST_TEXT];
} Call;

/* values.c. Each gives false to decline. */
bool copy_text(Call* call, VALUE text, const char** copy);
bool read_other_value(Call* call, VALUE value, kp_value* out, int depth);

/* symbols.c. */
enum { SYMBOL_BITS = 10, SYMBOL_PLACES = 1 << SYMBOL_BITS };
typedef struct {
  VALUE symbol;       /* 0 in a free place */
  enum Option option; /* OPTION_COUNT if it names none */
  char name[52];
} Symbol;
extern Symbol known_symbols[SYMBOL_PLACES];
const Symbol* learn_symbol(VALUE value);
void define_symbols(void);

static inline size_t hash_of(VALUE value, int bits) {
  return value * 0x9e3779b97f4a7c15 >> (64 - bits);
}

/* Its own, or else a free one. */
static inline Symbol* place_of_symbol(VALUE value) {
  size_t at = hash_of(value, SYMBOL_BITS);
  while (known_symbols[at].symbol != value && known_symbols[at].symbol != 0)
    at = (at + 1) % SYMBOL_PLACES;
  return &known_symbols[at];
}

/* Null for a value that is not remembered. */
static inline const Symbol* known_symbol(VALUE value) {
  const Symbol* place = place_of_symbol(value);
  return place->symbol != 0 ? place : learn_symbol(value);
}

/* `known` is what known_symbol gives for the text. */
static inline bool read_text(Call* call, VALUE text, const Symbol* known, const char** out) {
  if (known) *out = known->name;
  return known || copy_text(call, text, out);
}

/* launches.c. Says whether it has launched. `keywords` is a Hash, or nil. */
bool try_launch(VALUE kernel, int count, const VALUE* given, VALUE keywords);
/* buffers.c. Returns a Buffer, as Buffer.new does; or nil, also for a failure. */
VALUE allocate_buffer(VALUE shape, VALUE type, uint32_t flags);

/* variables.c. */
enum { VARIABLE_BITS = 7 };
typedef struct {
  VALUE object;
  ID name;
  VALUE value;
} Variable;
extern Variable known_variables[1 << VARIABLE_BITS];
VALUE learn_variable(VALUE object, ID name, Variable* place);
void forget_variables(void);

/* As rb_ivar_get. Whoever changes such a variable, except from nil, calls forget_variables. */
static inline VALUE lasting_variable(VALUE object, ID name) {
  Variable* place = &known_variables[hash_of(object + name, VARIABLE_BITS)];
  return place->object == object && place->name == name ? place->value
                                                        : learn_variable(object, name, place);
}

/* Each defines its methods. */
void define_variables(void);
void define_launches(void);
void define_buffers(void);
void define_maps(void);
void define_packing(void);

/* A handle is a Fixnum. */
static inline uint64_t handle_in(VALUE number) {
  return FIXNUM_P(number) ? (uint64_t)FIX2LONG(number) : 0;
}
static inline uint64_t handle_of(VALUE owner) {
  return handle_in(lasting_variable(owner, names.handle));
}

/* As Current.handle; 0 if the fiber has chosen none. */
static inline kp_stream fiber_stream(void) {
  return handle_in(rb_thread_local_aref(rb_thread_current(), names.fiber_stream));
}

static inline bool has_class(VALUE value, VALUE kind) {
  return !SPECIAL_CONST_P(value) && RBASIC_CLASS(value) == kind;
}

static inline bool read_bits(uint32_t tag, VALUE number, kp_value* out) {
  *out = (kp_value){tag, 0, {.bits = handle_in(number)}};
  return FIXNUM_P(number);
}

static inline bool read_value(Call* call, VALUE value, kp_value* out, int depth) {
  if (FIXNUM_P(value)) return read_bits(KP_VALUE_INTEGER, value, out);
  if (has_class(value, classes.buffer))
    return read_bits(KP_VALUE_BUFFER, lasting_variable(value, names.handle), out);
  return read_other_value(call, value, out, depth);
}

#endif
