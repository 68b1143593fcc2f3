#include "standard/axis_reductions.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <bit>

#include "device/waits.hpp"
#include "memory/device_copies.hpp"
#include "standard/host_number.hpp"

namespace kp {
namespace {

constexpr const char* axis_reductions = "axis_reductions.cu";

/// How one pass shares out an axis of `length`. It follows from the shape alone, so floats are
/// added in the same order on every device.
class Pass {
 public:
  Pass(const Axis& axis, size_t length)
      : lines_(axis.outer() * axis.inner()), length_(length), inner_(axis.inner()) {
    // Neighbouring threads read neighbouring elements: across the lines first, and then along them.
    columns_ = std::min(inner_, warp_size);
    const size_t least_for_lane = length < 128 ? 8 : 16;
    lanes_ = std::bit_floor(std::clamp(length / least_for_lane, size_t{1}, block_size / columns_));
    if (lanes_ == 1) columns_ = block_size;
    pieces_ = divide_up(length, lanes_ * most_for_lane);
  }

  /// The length of the axis after this pass.
  [[nodiscard]] size_t pieces() const { return pieces_; }
  [[nodiscard]] bool is_last() const { return pieces_ == 1; }

  /// The kernel takes the sizes after `arguments`.
  void launch(Operation& operation, KernelHandle& kernel, PerArgument<kp_value> arguments) const {
    const size_t depth = std::min(block_size / (columns_ * lanes_), deepest_block);
    for (const size_t size : {lines_, length_, inner_, pieces_, divide_up(length_, pieces_)})
      arguments.push_back(count_value(size));
    operation.launch(kernel, divide_up(lines_, columns_ * depth) * pieces_,
                     {columns_, lanes_, depth}, {arguments.data(), arguments.size()});
  }

 private:
  static constexpr size_t block_size = 256;
  static constexpr size_t warp_size = 32;
  static constexpr size_t deepest_block = 64;  ///< CUDA's limit along z
  /// Few enough that a long axis fills a GPU, and that a float's running sum stays accurate.
  static constexpr size_t most_for_lane = 64;

  size_t lines_;
  size_t length_;
  size_t inner_;
  size_t columns_;
  size_t lanes_;
  size_t pieces_;
};

KernelHandle& extremes_kernel(Operation& operation, const Buffer& x) {
  KernelHandle& kernel = operation.find(axis_reductions, x.type(), "find_extremes");
  operation.refuse_recording();
  return kernel;
}

/// `result` gets the values, or else their indices.
void find_extremes(Operation& operation, KernelHandle& kernel, const SharedBuffer& x,
                   const Axis& axis, Extreme which, const Found& result) {
  for (auto [from, length] = std::pair(Found{x, nullptr}, axis.length());;) {
    const Pass pass(axis, length);
    Found to = result;
    if (!pass.is_last()) {
      const auto shape = axis.resized(pass.pieces());
      to.values = operation.allocate(x->type(), shape);
      if (result.indices) to.indices = operation.allocate(result.indices->type(), shape);
    }
    pass.launch(
        operation, kernel,
        {operation.pass(from.values), operation.pass(from.indices), operation.pass(to.values),
         operation.pass(to.indices), flag_value(which == Extreme::greatest)});
    if (pass.is_last()) return;
    from = to;
    length = pass.pieces();
  }
}

kp_value find_along(Operation& operation, const SharedBuffer& x, const Axis& axis, Extreme which,
                    bool gives_indices) {
  if (axis.length() == 0) operation.refuse(fmt::format("axis {} of x is empty", axis.number()));
  KernelHandle& kernel = extremes_kernel(operation, *x);
  const auto out =
      operation.allocate(gives_indices ? type_of_dtype(KP_INT64) : x->type(), axis.removed());
  if (out->size > 0) {
    find_extremes(operation, kernel, x, axis, which,
                  gives_indices ? Found{nullptr, out} : Found{out, nullptr});
  }
  return new_handle(out);
}

}  // namespace

const Type& total_of(const Type& element) {
  if (element.is_real()) return type_of_dtype(element.dtype);
  return type_of_dtype(element.kind == Kind::signed_integer ? KP_INT64 : KP_UINT64);
}

kp_value sum_along(Operation& operation, const SharedBuffer& x, const Axis& axis) {
  KernelHandle& first_kernel = operation.find(axis_reductions, x->type(), "add_elements");
  KernelHandle& later_kernel = operation.find(axis_reductions, x->type(), "add_sums");
  operation.refuse_recording();
  const auto out = operation.allocate(total_of(x->type()), axis.removed());
  if (x->size == 0) {
    const waits::Limit limit(waits::unlimited);
    zero_buffer(out, operation.stream());
    return new_handle(out);
  }
  for (auto [from, length] = std::pair(x, axis.length()); from != out;) {
    const Pass pass(axis, length);
    length = pass.pieces();
    const auto to = pass.is_last() ? out : operation.allocate(out->type(), axis.resized(length));
    pass.launch(operation, from == x ? first_kernel : later_kernel,
                {operation.pass(from), operation.pass(to)});
    from = to;
  }
  return new_handle(out);
}

kp_value extremes_along(Operation& operation, const SharedBuffer& x, const Axis& axis,
                        Extreme which) {
  return find_along(operation, x, axis, which, false);
}

kp_value indices_along(Operation& operation, const SharedBuffer& x, const Axis& axis,
                       Extreme which) {
  return find_along(operation, x, axis, which, true);
}

kp_value flat_index(Operation& operation, const SharedBuffer& x, Extreme which) {
  KernelHandle& kernel = extremes_kernel(operation, *x);
  operation.wait();
  HostNumber index(operation.stream(), type_of_dtype(KP_INT64));
  find_extremes(operation, kernel, x, Axis(*x), which, {nullptr, index.buffer()});
  return index.read();
}

}  // namespace kp
