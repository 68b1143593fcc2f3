#pragma once

#include <array>
#include <kernport/cpp/value.hpp>

namespace kernport {

/// One to three sizes, x first: `256`, or `{16, 16}`.
struct Extent : kp_extent {
  template <std::integral... Sizes>
    requires(sizeof...(Sizes) <= 3)
  constexpr Extent(Sizes... each) noexcept
      : kp_extent{sizeof...(Sizes), {static_cast<int64_t>(each)...}} {}
};

/// Give `threads`, with or without `block`, or else `grid` and `block`.
struct LaunchOptions {
  Extent threads = {};
  Extent grid = {};
  Extent block = {};
  int64_t shared = 0;        ///< bytes of dynamic shared memory
  kp_stream stream = 0;      ///< 0 for the device's default stream
  bool cooperative = false;  ///< lets the grid synchronise
};

/// One kernel or host function of a Library, which it keeps loaded.
class Kernel : public detail::Owner<kp_kernel_release> {
 public:
  using Owner::Owner;

  /// Its name and parameters, as C++.
  [[nodiscard]] std::string signature() const {
    return detail::get<const char*>(kp_kernel_signature, handle());
  }

  /// Checks the arguments, and queues the kernel.
  template <std::convertible_to<Value>... Arguments>
  void operator()(const LaunchOptions& options, const Arguments&... arguments) const {
    launch(options, std::array<kp_value, sizeof...(Arguments)>{Value(arguments)...});
  }

  /// The same, with arguments that are known only when the program runs.
  void launch(const LaunchOptions& options, std::span<const kp_value> arguments) const {
    kp_launch_options raw{};
    raw.struct_size = sizeof raw;
    raw.threads = options.threads;
    raw.grid = options.grid;
    raw.block = options.block;
    raw.shared = options.shared;
    raw.stream = options.stream;
    raw.flags = options.cooperative ? KP_LAUNCH_COOPERATIVE : 0;
    detail::check(kp_kernel_launch(handle(), &raw, arguments.data(), arguments.size()));
  }

  /// Checks the arguments, and calls a host function.
  template <std::convertible_to<Value>... Arguments>
  Result call(const Arguments&... arguments) const {
    return call_with(std::array<kp_value, sizeof...(Arguments)>{Value(arguments)...});
  }

  /// The same, with arguments that are known only when the program runs.
  Result call_with(std::span<const kp_value> arguments) const {
    kp_launch_options none{};
    none.struct_size = sizeof none;
    return detail::result_of(
        detail::get<kp_value>(kp_kernel_call, handle(), &none, arguments.data(), arguments.size()));
  }
};

}  // namespace kernport
