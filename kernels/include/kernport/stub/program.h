/* What a whole program for the CPU device adds to kernport/stub/thunk.h. It links the loader. */
#pragma once

#include <kernport/kernport.h>
#include <kernport/stub/thunk.h>

void* kernport_runtime_function(const char* name) {
  void* function = NULL;
  return kp_cpu_runtime_function(name, &function) == KP_OK ? function : NULL;
}
