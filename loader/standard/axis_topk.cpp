#include "standard/axis_topk.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <bit>

#include "support/text.hpp"

namespace kp {
namespace {

constexpr const char* axis_topk = "axis_topk.cu";
/// The elements that a block sorts, and its threads.
constexpr size_t tile_size = 2048;
constexpr size_t tile_threads = 256;

}  // namespace

kp_value topk_along(Operation& operation, const SharedBuffer& x, const Axis& axis, int64_t k) {
  const size_t length = axis.length();
  if (k < 0 || std::cmp_greater(k, length)) {
    operation.refuse(fmt::format("k is {}, and axis {} of x has {}", k, axis.number(),
                                 counted(length, "element")));
  }
  KernelHandle& make_runs = operation.find(axis_topk, x->type(), "make_runs");
  KernelHandle& merge_runs = operation.find(axis_topk, x->type(), "merge_runs");
  operation.refuse_recording();

  const auto count = static_cast<size_t>(k);
  const auto values = operation.allocate(x->type(), axis.resized(count));
  const auto indices = operation.allocate(type_of_dtype(KP_INT64), axis.resized(count));
  if (values->size == 0) return new_handles(values, indices);

  const auto room_for_runs = [&](size_t span) -> Found {
    if (span >= length) return {values, indices};
    const auto shape = axis.resized(divide_up(length, span) * std::min(count, span));
    return {operation.allocate(values->type(), shape), operation.allocate(indices->type(), shape)};
  };
  const auto launch = [&](KernelHandle& kernel, size_t blocks, size_t span,
                          PerArgument<kp_value> arguments) {
    for (const size_t size :
         {axis.outer(), length, axis.inner(), count, divide_up(length, span), span})
      arguments.push_back(count_value(size));
    operation.launch(kernel, blocks, {tile_threads, 1, 1}, {arguments.data(), arguments.size()});
    operation.end_passing();
  };

  size_t span = std::min(std::bit_ceil(length), tile_size);
  Found runs = room_for_runs(span);
  const size_t all_runs = axis.outer() * divide_up(length, span) * axis.inner();
  launch(make_runs, divide_up(all_runs, tile_size / span), span,
         {operation.pass(x), operation.pass(runs.values), operation.pass(runs.indices)});
  for (; span < length; span *= 2) {
    const Found merged = room_for_runs(2 * span);
    launch(merge_runs, divide_up(runs.values->length(), tile_threads), span,
           {operation.pass(runs.values), operation.pass(runs.indices),
            operation.pass(merged.values), operation.pass(merged.indices)});
    runs = merged;
  }
  return new_handles(values, indices);
}

}  // namespace kp
