#include "engine/units/instructions.hpp"

namespace kp::engine {
namespace {

units::ThreadFunction thread_function(std::string_view name) {
  if (name == "vprintf") return units::call_vprintf;
  if (name == "malloc") return units::call_malloc;
  if (name == "__cuda_syscall_aligned_malloc") return units::call_aligned_malloc;
  if (name == "free") return units::call_free;
  return nullptr;
}

}  // namespace

std::span<const NamedLowering> unit_instructions() {
  static constexpr auto all = std::to_array<NamedLowering>({
      {"applypriority", units::lower_cache_advice},
      {"cp", units::lower_cp},
      {"createpolicy", units::lower_createpolicy},
      {"discard", units::lower_cache_advice},
      {"mbarrier", units::lower_mbarrier},
  });
  return all;
}

WarpFunction device_function(std::string_view name) {
  if (name == "__assertfail") return units::fail_assertion;
  const units::ThreadFunction function = thread_function(name);
  if (!function) return nullptr;
  return [function](Warp& warp) {
    warp.each_lane([&](uint32_t lane) {
      const uint64_t result = function({warp, lane});
      if (!warp.out.empty()) warp.out[0][lane] = result;
    });
  };
}

}  // namespace kp::engine
