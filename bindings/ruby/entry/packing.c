/* Arrays of numbers to and from packed elements. */
#include "entry.h"
/* madvise needs the feature macros that entry.h brings. */
#include <float.h>
#include <math.h>
#include <string.h>
#include <sys/mman.h>

/* Linux has it from 5.14, and older headers lack it. An older kernel refuses it, to no harm. */
#ifndef MADV_POPULATE_WRITE
#define MADV_POPULATE_WRITE 23
#endif

/* Each number type: its kp_dtype, its C type, and how it is read and made. */
#define EACH_NUMBER_TYPE(X)                      \
  X(KP_INT8, int8_t, AS_INTEGER, LONG2FIX)       \
  X(KP_INT16, int16_t, AS_INTEGER, LONG2FIX)     \
  X(KP_INT32, int32_t, AS_INTEGER, LONG2FIX)     \
  X(KP_INT64, int64_t, AS_INTEGER, LONG2NUM)     \
  X(KP_UINT8, uint8_t, AS_INTEGER, LONG2FIX)     \
  X(KP_UINT16, uint16_t, AS_INTEGER, LONG2FIX)   \
  X(KP_UINT32, uint32_t, AS_INTEGER, LONG2FIX)   \
  X(KP_UINT64, uint64_t, AS_UNSIGNED, ULONG2NUM) \
  X(KP_FLOAT32, float, AS_FLOAT, DBL2NUM)        \
  X(KP_FLOAT64, double, AS_DOUBLE, DBL2NUM)

/* A flonum is a double, rotated, with two bits of its exponent left out. RFLOAT_VALUE is a call,
 * which would be half of the time. */
static inline bool read_number(VALUE item, double* number) {
  if (FLONUM_P(item) && item != 0x8000000000000002U) { /* which stands for zero */
    const uint64_t rotated = (2 - (item >> 63U)) | (item & ~(uint64_t)3);
    const uint64_t bits = rotated >> 3U | rotated << 61U;
    memcpy(number, &bits, sizeof bits);
    return true;
  }
  if (RB_FLOAT_TYPE_P(item)) {
    *number = RFLOAT_VALUE(item);
    return true;
  }
  *number = FIXNUM_P(item) ? (double)FIX2LONG(item) : 0;
  return FIXNUM_P(item);
}

/* Each stores the item, and is true if that plainly fits. */
// NOLINTBEGIN(bugprone-macro-parentheses): T is a type
#define AS_INTEGER(T) \
  (FIXNUM_P(item) && (element = (T)FIX2LONG(item), (long)element == FIX2LONG(item)))
#define AS_UNSIGNED(T) (AS_INTEGER(T) && FIX2LONG(item) >= 0)
#define AS_DOUBLE(T) read_number(item, &element)
#define AS_FLOAT(T) \
  (read_number(item, &wide) && (element = (T)wide, !(fabs(wide) > FLT_MAX) || isinf(wide)))

/* Returns the end of what it has written, or null. */
static char* pack_row(const VALUE* items, long count, kp_dtype dtype, char* out) {
  enum { AHEAD = 512 }; /* the processor's own prefetch stops at each page's end */
  double wide = 0;
  switch (dtype) {
#define PACK(code, T, read, make)                        \
  case code:                                             \
    for (long i = 0; i < count; ++i, out += sizeof(T)) { \
      __builtin_prefetch(&items[i + AHEAD]);             \
      const VALUE item = items[i];                       \
      T element;                                         \
      const bool fits = read(T);                         \
      if (!fits) return NULL;                            \
      memcpy(out, &element, sizeof element);             \
    }                                                    \
    return out;
    EACH_NUMBER_TYPE(PACK)
    default: return NULL;
  }
}

static size_t size_of(kp_dtype dtype) {
#define SIZE(code, T, read, make) [code] = sizeof(T),
  static const uint8_t sizes[] = {EACH_NUMBER_TYPE(SIZE)};
  return dtype < sizeof sizes ? sizes[dtype] : 0;
}

static void make_numbers(const char* in, long count, kp_dtype dtype, VALUE* out) {
  switch (dtype) {
#define UNPACK(code, T, read, make)                     \
  case code:                                            \
    for (long i = 0; i < count; ++i, in += sizeof(T)) { \
      T element;                                        \
      memcpy(&element, in, sizeof element);             \
      out[i] = make(element);                           \
    }                                                   \
    break;
    EACH_NUMBER_TYPE(UNPACK)
    default: break;
  }
}
// NOLINTEND(bugprone-macro-parentheses)

/* The bytes that are being written. The stretch that starts at `mapped` has its pages. */
typedef struct {
  kp_dtype dtype;
  char *next, *mapped, *end;
} Output;

/* One call maps many pages faster than their faults would. It goes a stretch at a time, because
 * the size is only the first row's promise until the last row has been read. */
enum { STRETCH = 1 << 18 };
static void map_stretch(Output* out) {
  char* start = out->mapped - (uintptr_t)out->mapped % STRETCH + STRETCH;
  const bool is_inside = out->end - out->mapped >= 2L * STRETCH;
  if (is_inside) madvise(start, STRETCH, MADV_POPULATE_WRITE);
  out->mapped = is_inside ? start : out->end;
}

static bool pack_rows(VALUE rows, VALUE shape, long axis, long first, long count, Output* out) {
  if (!RB_TYPE_P(rows, T_ARRAY) || RARRAY_LEN(rows) != FIX2LONG(RARRAY_AREF(shape, axis)))
    return false;
  const long end = first + count;
  if (axis + 1 < RARRAY_LEN(shape)) {
    const long length = FIX2LONG(RARRAY_AREF(shape, axis + 1));
    for (long i = first; i < end; ++i) {
      if (i + 8 < end) __builtin_prefetch(RBASIC(RARRAY_AREF(rows, i + 8)));
      if (!pack_rows(RARRAY_AREF(rows, i), shape, axis + 1, 0, length, out)) return false;
    }
    return true;
  }
  const long most = STRETCH / sizeof(double);
  for (long i = first; out->next && i < end; i += most) {
    if (out->next >= out->mapped) map_stretch(out);
    out->next = pack_row(RARRAY_CONST_PTR(rows) + i, end - i < most ? end - i : most, out->dtype,
                         out->next);
  }
  return out->next;
}

/* Takes an Array, nested or not, its shape, a kp_dtype, and a Range of its first axis. Returns
 * those elements as a String; or nil unless they are regular, and only numbers that plainly fit. */
static VALUE pack(VALUE self, VALUE array, VALUE shape, VALUE code, VALUE rows) {
  (void)self;
  const kp_dtype dtype = NUM2UINT(code);
  long first = 0;
  long count = 0;
  rb_range_beg_len(rows, &first, &count, NUM2LONG(rb_ary_entry(shape, 0)), 2);
  long size = (long)size_of(dtype) * count;
  for (long axis = 1; axis < RARRAY_LEN(shape); ++axis) size *= NUM2LONG(RARRAY_AREF(shape, axis));
  if (size == 0) return Qnil;
  VALUE bytes = rb_str_new(NULL, size);
  char* start = RSTRING_PTR(bytes);
  Output out = {dtype, start, start, start + size};
  return pack_rows(array, shape, 0, first, count, &out) ? bytes : Qnil;
}

/* Takes a String and a kp_dtype. Returns a flat Array, or nil for another type. */
static VALUE unpack(VALUE self, VALUE bytes, VALUE code) {
  (void)self;
  enum { CHUNK = 512 };
  const kp_dtype dtype = NUM2UINT(code);
  const long size = (long)size_of(dtype);
  if (size == 0) return Qnil;
  const long count = RSTRING_LEN(bytes) / size;
  VALUE array = rb_ary_new_capa(count);
  for (long done = 0; done < count; done += CHUNK) {
    const long some = count - done < CHUNK ? count - done : CHUNK;
    VALUE numbers[CHUNK]; /* on the stack, where the collector sees them */
    make_numbers(RSTRING_PTR(bytes) + done * size, some, dtype, numbers);
    rb_ary_cat(array, numbers, some);
  }
  RB_GC_GUARD(bytes);
  return array;
}

void define_packing(void) {
  rb_define_singleton_method(classes.entry, "pack", pack, 4);
  rb_define_singleton_method(classes.entry, "unpack", unpack, 2);
}
