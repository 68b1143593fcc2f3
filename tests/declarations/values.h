/* The arguments of `spread` in declared.cu, in the types of its generated C header. */
#include <stdio.h>
#include <string.h>

#include "declared.h"

enum { spread_count = 18 };

static const Packed packed = {1, 11.5};
static const kernport_half one_and_a_half = {0x3e00};
static const kernport_complex64 z = {0, 13};
static const kernport_int2 pair = {0, 14};
static const Row_float_2 row = {{0, 15}};

static Body make_body(void) {
  const float either = 7;
  Body body = {.tag = 1, .position = {.w = 2}, .mass = 3, .mode = Mode_slow};
  body.inner.grid[1][2] = 4;
  body.colour = paint_Colour_white;
  memcpy(&body.either, &either, sizeof either);
  body.weight.bits = 0x4800; /* 8 */
  body.state.alive = true;
  body.late = 10;
  return body;
}

static void print_spread(const double* values) {
  for (int i = 0; i < spread_count; ++i)
    printf("%g%c", values[i], i + 1 < spread_count ? ' ' : '\n');
}
