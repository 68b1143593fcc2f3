/* Launches `spread` of declared.cu through the loader, and then looks for `scale` in each library
 * that it is given. The first is declared.cu's. */
#include <stdlib.h>

#include "values.h"

#define OBJECT(value) \
  {.tag = KP_VALUE_OBJECT, .count = sizeof(value), .as.text = (const char*)&(value)}

static void check(kp_status status) {
  if (status == KP_OK) return;
  fprintf(stderr, "%s\n", kp_last_error());
  exit(1);
}

static void launch_spread(kp_library library) {
  const int64_t count = spread_count;
  const Body body = make_body();
  const Wide wide = Wide_huge;
  kp_kernel spread = 0;
  kp_buffer out = 0;
  check(declared_find_spread(library, &spread));
  check(kp_buffer_create(KP_FLOAT64, &count, 1, 0, &out));
  const kp_value arguments[] = {{.tag = KP_VALUE_BUFFER, .as.bits = out},
                                OBJECT(body),
                                OBJECT(packed),
                                OBJECT(one_and_a_half),
                                OBJECT(z),
                                OBJECT(pair),
                                OBJECT(row),
                                {.tag = KP_VALUE_BOOL, .as.bits = 1},
                                {.tag = KP_VALUE_INTEGER, .as.integer = -17},
                                OBJECT(wide)};
  const kp_launch_options options = {.struct_size = sizeof options, .threads = {1, {1}}};
  double values[spread_count];
  check(kp_kernel_launch(spread, &options, arguments, sizeof arguments / sizeof *arguments));
  check(kp_buffer_read(out, KP_FLOAT64, values, sizeof values));
  print_spread(values);
  check(declared_find_walk(library, &spread));
  check(declared_find_rows(library, &spread));
  check(declared_find_info(library, &spread));
}

int main(int argc, const char** argv) {
  for (int i = 1; i < argc; ++i) {
    kp_library library = 0;
    kp_kernel scale = 0;
    check(kp_library_load(&argv[i], 1, NULL, 0, &library));
    if (i == 1) launch_spread(library);
    puts(declared_find_scale(library, &scale) == KP_OK ? "fits" : kp_last_error());
  }
  return 0;
}
