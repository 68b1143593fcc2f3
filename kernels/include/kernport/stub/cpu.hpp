// What a generated CPU stub calls. The prefixed name is safe from the user's macros.
#pragma once

#include <kernport/cpu/dialect.hpp>
#include <kernport/stub/check.hpp>

namespace kernport_stub {

template <class... Declared, class... Wire>
auto bind_arguments(void (* /*kernel*/)(Declared...), Wire... arguments) {
  return [=](auto call) { call((Declared)arguments...); };  // NOLINT: Check vouches for the casts
}

}  // namespace kernport_stub

template <class Function, Function Kernel, class... Wire>
int32_t kernport_launch_cpu(const kp_launch* launch, Wire... arguments) {
  static_cast<void>(kernport_stub::Check<Function, Wire...>());
  const auto bound = kernport_stub::bind_arguments(Kernel, arguments...);
  return kernport_cpu::run_grid(*launch, [bound] { bound([](auto... all) { Kernel(all...); }); });
}
