/* Compiled as pedantic C11 and as C++20. */
#include <assert.h>
#include <kernport/kernport.h>
#include <kernport/kernport_module.h>
#include <kernport/kernport_operators.h>
#include <kernport/kernport_tuning.h>
#include <stddef.h>

static_assert(offsetof(kp_module, abi_version) == 0, "the version comes first");
