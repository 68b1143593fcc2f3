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

/// Give `threads`, with or without `block`, or else `grid` and `block`. With none, buffers of one
/// length that fits a block give `threads`.
struct LaunchOptions {
  Extent threads = {};
  Extent grid = {};
  Extent block = {};
  int64_t shared = 0;  ///< bytes of dynamic shared memory
  StreamOption stream = {};
  bool cooperative = false;  ///< lets the grid synchronise
  Extent cluster = {};

  [[nodiscard]] kp_launch_options raw() const noexcept {
    return {sizeof(kp_launch_options),
            threads,
            grid,
            block,
            shared,
            stream.handle,
            cooperative ? uint64_t{KP_LAUNCH_COOPERATIVE} : 0,
            cluster};
  }
};

struct Tuning {
  std::vector<Extent> blocks = {};  ///< the candidates; with none, the usual sizes
  int64_t shared_per_thread = 0;    ///< bytes, added to `shared`
  /// A block that is known to be right. Only candidates that agree with it can win.
  Extent reference_block = {};
  bool any_result = false;  ///< for a kernel whose result may depend on the block
};

/// A launch that has passed its checks. It keeps its buffers alive.
class BoundLaunch : public detail::Owner<kp_bound_release> {
 public:
  using Owner::Owner;

  /// Queues it: on `stream`, or the one that was bound, or else the current one.
  void operator()(StreamOption stream = {}) const {
    detail::check(kp_bound_launch(handle(), stream.handle));
  }

  /// JSON: its grid, block and shared memory, and the timings from tuning.
  [[nodiscard]] std::string info() const {
    return detail::get<const char*>(kp_bound_describe, handle());
  }
};

/// One kernel or host function of a Library, which it keeps loaded.
class Kernel : public detail::Owner<kp_kernel_release> {
 public:
  using Owner::Owner;

  /// Its name and parameters, as C++.
  [[nodiscard]] std::string signature() const {
    return detail::get<const char*>(kp_kernel_signature, handle());
  }

  /// A kernel that checks its arrays' extents, and fills in integers and sizes:
  /// `shaped({{"m", "rows, cols"}, {"v", "cols"}, {"threads", "rows"}})`.
  [[nodiscard]] Kernel shaped(std::initializer_list<kp_build_option> rules) const {
    return Kernel(detail::get<kp_kernel>(kp_kernel_shaped, handle(), rules.begin(), rules.size()));
  }

  /// Checks the arguments, and queues the kernel.
  template <std::convertible_to<Value>... Arguments>
  void operator()(const LaunchOptions& options, const Arguments&... arguments) const {
    launch(options, std::array<kp_value, sizeof...(Arguments)>{Value(arguments)...});
  }

  /// The same, with arguments that are known only when the program runs.
  void launch(const LaunchOptions& options, std::span<const kp_value> arguments) const {
    const kp_launch_options raw = options.raw();
    detail::check(kp_kernel_launch(handle(), &raw, arguments.data(), arguments.size()));
  }

  /// Makes the checks of a launch once.
  template <std::convertible_to<Value>... Arguments>
  [[nodiscard]] BoundLaunch bind(const LaunchOptions& options,
                                 const Arguments&... arguments) const {
    return bind_with(options, std::array<kp_value, sizeof...(Arguments)>{Value(arguments)...});
  }

  /// The same, with arguments that are known only when the program runs.
  [[nodiscard]] BoundLaunch bind_with(const LaunchOptions& options,
                                      std::span<const kp_value> arguments) const {
    const kp_launch_options raw = options.raw();
    return BoundLaunch(
        detail::get<kp_bound>(kp_kernel_bind, handle(), &raw, arguments.data(), arguments.size()));
  }

  /// Looks for bugs in one launch, or with no options in one call of a host function. It runs on
  /// the CPU, on copies of the arguments and of the library's variables, from any device. Throws a
  /// CheckError if it finds any. Else gives JSON, whose "omitted" is what it could not check.
  template <std::convertible_to<Value>... Arguments>
  std::string check(const LaunchOptions& options, const Arguments&... arguments) const {
    return check_with(options, std::array<kp_value, sizeof...(Arguments)>{Value(arguments)...});
  }

  /// The same, for only some kinds of bug, such as "race,sync".
  template <std::convertible_to<Value>... Arguments>
  std::string check_only(const std::string& kinds, const LaunchOptions& options,
                         const Arguments&... arguments) const {
    return check_with(options, std::array<kp_value, sizeof...(Arguments)>{Value(arguments)...},
                      detail::c_text(kinds));
  }

  /// The same, with arguments that are known only when the program runs.
  std::string check_with(const LaunchOptions& options, std::span<const kp_value> arguments,
                         const char* kinds = nullptr) const {
    const kp_launch_options raw = options.raw();
    return detail::get<const char*>(kp_kernel_check, handle(), &raw, arguments.data(),
                                    arguments.size(), kinds);
  }

  /// Times block sizes on scratch copies of the buffers, and binds the launch with the fastest.
  /// `options` gives `threads`, and no block.
  template <std::convertible_to<Value>... Arguments>
  [[nodiscard]] BoundLaunch tune(const LaunchOptions& options, const Tuning& tuning,
                                 const Arguments&... arguments) const {
    static_assert(sizeof(Extent) == sizeof(kp_extent));
    const std::array<kp_value, sizeof...(Arguments)> values{Value(arguments)...};
    const kp_launch_options raw = options.raw();
    const kp_tuning choices{
        sizeof choices,         tuning.blocks.data(),
        tuning.blocks.size(),   tuning.shared_per_thread,
        tuning.reference_block, tuning.any_result ? uint64_t{KP_TUNE_ANY_RESULT} : 0};
    return BoundLaunch(detail::get<kp_bound>(kp_kernel_tune, handle(), &raw, values.data(),
                                             values.size(), &choices));
  }

  /// JSON: its limits and its use of resources, on the device in use.
  [[nodiscard]] std::string attributes() const {
    return detail::get<const char*>(kp_kernel_attributes, handle());
  }

  /// How many such blocks one multiprocessor of the device in use runs at once.
  [[nodiscard]] uint64_t occupancy(int64_t block_threads, int64_t shared = 0) const {
    return detail::get<uint64_t>(kp_kernel_occupancy, handle(), block_threads, shared);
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
