/* A host of version 1, for library.cu. It gives the loader each struct that a launch can take. */
#include <kernport/kernport.h>
#include <stdio.h>
#include <stdlib.h>

static void check(kp_status status) {
  if (status == KP_OK) return;
  fprintf(stderr, "%s\n", kp_last_error());
  exit(1);
}

static void print(kp_buffer buffer) {
  double values[3];
  check(kp_buffer_read(buffer, KP_FLOAT64, values, sizeof values));
  printf("%g %g %g\n", values[0], values[1], values[2]);
}

int main(int argc, char** argv) {
  const int64_t length = 3;
  kp_library library = 0;
  kp_kernel fill = 0;
  kp_kernel typed = 0;
  kp_kernel halve = 0;
  kp_buffer out = 0;
  check(kp_library_load((const char* const*)argv + 1, (uint64_t)argc - 1, NULL, 0, &library));
  check(kp_kernel_find(library, "fill", &fill));
  check(kp_kernel_find(library, "halve", &halve));
  check(kp_buffer_create(KP_FLOAT64, &length, 1, KP_BUFFER_ZEROED, &out));
  const kp_expected types[] = {{.dtype = KP_FLOAT64, .pointers = 1}, {.size = 16, .name = "Line"}};
  check(kp_kernel_expect(fill, types, 2, &typed));

  const kp_value fields[] = {{KP_VALUE_INTEGER, 0, {.integer = 2}, "slope"},
                             {KP_VALUE_REAL, 0, {.real = 0.5}, "base"}};
  const kp_value arguments[] = {{KP_VALUE_BUFFER, 0, {.bits = out}, NULL},
                                {KP_VALUE_RECORD, 2, {.items = fields}, "line"}};
  const kp_launch_options options = {.struct_size = sizeof options, .threads = {1, {length}}};
  kp_bound bound = 0;
  check(kp_kernel_bind(typed, &options, arguments, 2, &bound));
  check(kp_library_reload(library, 0));
  check(kp_bound_launch(bound, 0));
  print(out);

  const struct {
    kp_packet head;
    kp_buffer out;
    int64_t slope;
    double base;
  } packet = {{.kernel = fill, .count = 3, .grid = 1, .block = length}, out, 10, 1};
  check(kp_kernel_launch_packed(&packet));
  print(out);

  const kp_launch_options none = {.struct_size = sizeof none};
  kp_value number = {KP_VALUE_INTEGER, 0, {.integer = 6}, NULL};
  check(kp_kernel_call(halve, &none, &number, 1, &number));
  printf("%d\n", (int)number.as.integer);
  if (kp_kernel_call(halve, &none, &number, 1, &number) != KP_OK) puts(kp_last_error());
  return 0;
}
