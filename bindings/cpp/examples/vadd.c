/* Adds two vectors with nothing but kernport.h. Usage: vadd_c kernels/examples/vadd.cu */
#include <kernport/kernport.h>
#include <stdio.h>
#include <stdlib.h>

static void check(kp_status status) {
  if (status == KP_OK) return;
  fprintf(stderr, "%s\n", kp_last_error());
  exit(1);
}

int main(int argc, char** argv) {
  const char* path = argc > 1 ? argv[1] : "vadd.cu";
  kp_library library = 0;
  kp_kernel vadd = 0;
  check(kp_library_load(&path, 1, NULL, 0, &library));
  check(kp_kernel_find(library, "vadd", &vadd));

  const int64_t n = 3;
  float host[3][3] = {{1, 2, 3}, {10, 20, 30}, {0, 0, 0}};
  kp_buffer buffers[3];
  kp_value arguments[4] = {[3] = {.tag = KP_VALUE_INTEGER, .as.integer = n}};
  for (int i = 0; i < 3; ++i) {
    check(kp_buffer_create(KP_FLOAT32, &n, 1, 0, &buffers[i]));
    check(kp_buffer_write(buffers[i], KP_FLOAT32, host[i], sizeof host[i]));
    arguments[i] = (kp_value){.tag = KP_VALUE_BUFFER, .as.bits = buffers[i]};
  }

  const kp_launch_options options = {.struct_size = sizeof options, .threads = {1, {n}}};
  check(kp_kernel_launch(vadd, &options, arguments, 4));
  check(kp_buffer_read(buffers[2], KP_FLOAT32, host[2], sizeof host[2]));

  kp_device device = 0;
  const char* kind = NULL;
  check(kp_device_current(&device));
  check(kp_device_kind(device, &kind));
  printf("%s: %g %g %g\n", kind, host[2][0], host[2][1], host[2][2]);

  for (int i = 0; i < 3; ++i) check(kp_buffer_release(buffers[i]));
  check(kp_kernel_release(vadd));
  check(kp_library_release(library));
  return 0;
}
