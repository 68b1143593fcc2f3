/* Finds a device function's static variable, which the CUDA runtime has no name for. Included by
 * the library's description, which is compiled without CUDA's headers. */
#pragma once

#include <kernport/kernport_module.h>
#include <stddef.h>

int cudaGetDriverEntryPointByVersion(const char* name, void** function, unsigned version,
                                     unsigned long long flags, void* result);

/* `resolve` gives a kernel of the variable's module. */
static int32_t kernport_locate_cuda_static(const kp_launch* launch, int32_t (*resolve)(void**),
                                           const char* symbol) {
  enum { version = 12000, not_found = 500 };
  int (*module_of)(void** module, void* kernel) = NULL;
  int (*variable_in)(void** address, size_t* size, void* module, const char* symbol) = NULL;
  void* kernel = NULL;
  void* module = NULL;
  size_t size = 0;
  int status = resolve(&kernel);
  if (!status)
    status =
        cudaGetDriverEntryPointByVersion("cuFuncGetModule", (void**)&module_of, version, 0, NULL);
  if (!status)
    status = cudaGetDriverEntryPointByVersion("cuModuleGetGlobal", (void**)&variable_in, version, 0,
                                              NULL);
  if (!status) status = module_of(&module, kernel);
  if (!status) status = variable_in((void**)launch->result, &size, module, symbol);
  return status == not_found ? 0 : status;
}
