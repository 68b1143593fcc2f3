#pragma once

#include "backends/cpu/engine/warp.hpp"

/// Functions that PTX declares and the device supplies.
namespace kp::engine::units {

/// One thread's call of a device function.
struct Call {
  uint64_t operator[](size_t index) const {
    if (index >= warp.in.size()) fault("it passes too few arguments to a function of the device");
    return warp.in[index][lane];
  }
  [[noreturn]] void fault(const std::string& text, Fault::Kind kind = Fault::Kind::trap) const {
    warp.fault(lane, kind, text);
  }
  template <class T>
  [[nodiscard]] T read(uint64_t address) const {
    T value{};
    warp.read(lane, ptx::Space::generic, address, &value, sizeof value, alignof(T));
    return value;
  }
  template <class T>
  void write(uint64_t address, const T& value) const {
    warp.write(lane, ptx::Space::generic, address, &value, sizeof value, alignof(T));
  }

  /// The kernel whose address is that argument. Any other number ends the launch.
  [[nodiscard]] const Kernel& kernel(size_t index) const;
  /// Makes an error of CUDA's runtime the thread's last, unless it is cudaSuccess, and gives it.
  [[nodiscard]] uint64_t report(uint32_t error) const;

  const Warp& warp;
  uint32_t lane;
};

/// Gives the function's result, or any number if it has none.
using ThreadFunction = uint64_t (*)(const Call& call);

struct NamedFunction {
  std::string_view name;
  ThreadFunction function;
};

/// Adds the functions that only the host's CUDA runtime can answer. Call it before any kernel is
/// read. The list must last for ever.
void supply_queries(std::span<const NamedFunction> functions);

}  // namespace kp::engine::units
