/* Turns exit() inside a host function into an error. The library is linked with --wrap=exit.
 * Included once, by the library's description. */
#include <setjmp.h>

void __real_exit(int status) __attribute__((noreturn));

static __thread jmp_buf* kernport_escape;
static __thread int kernport_exit_status;

void __wrap_exit(int status) {
  if (!kernport_escape) __real_exit(status);
  kernport_exit_status = status;
  /* Its callers were promised no exception. Like exit(), this runs none of their destructors. */
  longjmp(*kernport_escape, 1);
}

/* Returns nonzero, with the status, if body(data) called exit(). */
int kernport_catch_exit(void (*body)(void*), void* data, int* status) {
  jmp_buf here;
  jmp_buf* const outer = kernport_escape;
  kernport_escape = &here;
  if (setjmp(here) != 0) {
    kernport_escape = outer;
    *status = kernport_exit_status;
    return 1;
  }
  body(data);
  kernport_escape = outer;
  return 0;
}
