/* Starts the library's CPU build at its first use, when the loader's table is known. Its
 * constructors, which register its PTX, have been moved to a section of their own. Included once,
 * by the library's description. */
#include <kernport/kernport_module.h>
#include <pthread.h>

typedef void (*kernport_constructor)(int argc, char** argv, char** environment);
typedef void (*kernport_destructor)(void);
extern const kernport_constructor __start_kernport_cpu_init[] __attribute__((weak));
extern const kernport_constructor __stop_kernport_cpu_init[] __attribute__((weak));
extern const kernport_destructor __start_kernport_cpu_fini[] __attribute__((weak));
extern const kernport_destructor __stop_kernport_cpu_fini[] __attribute__((weak));
extern char** environ;

static const kp_host* kernport_cpu;
static int kernport_cpu_has_started;

void kernport_connect(const kp_host* cpu) { kernport_cpu = cpu; }

void* kernport_runtime_function(const char* name) { return kernport_cpu->runtime_function(name); }

static void kernport_construct(void) {
  static char* no_arguments[1];
  const kernport_constructor* each = __start_kernport_cpu_init;
  while (each != __stop_kernport_cpu_init) (*each++)(0, no_arguments, environ);
  kernport_cpu_has_started = 1;
}

__attribute__((destructor)) static void kernport_destruct(void) {
  const kernport_destructor* each = __stop_kernport_cpu_fini;
  while (kernport_cpu_has_started && each != __start_kernport_cpu_fini) (*--each)();
}

/* Returns 0, and makes `launch` fail unless it is null, under a loader that runs no PTX. */
int kernport_start_cpu(const kp_launch* launch) {
  static pthread_once_t once = PTHREAD_ONCE_INIT;
  if (kernport_cpu) return pthread_once(&once, kernport_construct) == 0;
  if (launch) launch->host->fail(launch, "its CPU build needs a later Kernport");
  return 0;
}

/* Finds a device function's static variable. `resolve` gives a kernel of its module. */
static inline int32_t kernport_locate_cpu_static(const kp_launch* launch,
                                                 int32_t (*resolve)(void**), const char* symbol) {
  void* kernel = 0;
  const int32_t status = resolve(&kernel);
  if (!status) *(void**)launch->result = launch->host->cpu_variable(kernel, symbol);
  return status;
}
