#include "backends/cpu/engine/simd.hpp"

#include <cstdlib>
#include <string_view>

namespace kp::engine {

const bool has_simd = [] {
  const char* wanted = std::getenv("KERNPORT_CPU_SIMD");
  if (wanted && std::string_view(wanted) == "0") return false;
#ifdef __x86_64__
  __builtin_cpu_init();
  return __builtin_cpu_supports("avx2") && __builtin_cpu_supports("fma") &&
         __builtin_cpu_supports("bmi2");
#else
  return true;
#endif
}();

}  // namespace kp::engine
