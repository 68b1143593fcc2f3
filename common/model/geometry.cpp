#include "model/geometry.hpp"

#include <fmt/ranges.h>

#include <algorithm>

#include "support/error.hpp"

namespace kp {
namespace {

using Sizes = std::array<uint64_t, 3>;

constexpr std::string_view axis_names = "xyz";

bool given(const kp_extent& extent) { return extent.count != 0; }

bool has_zero(const Sizes& sizes) { return sizes[0] == 0 || sizes[1] == 0 || sizes[2] == 0; }

/// Saturates, where it would overflow.
uint64_t volume(const Sizes& sizes) {
  uint64_t product = 0;
  const bool overflow = __builtin_mul_overflow(sizes[0], sizes[1], &product) ||
                        __builtin_mul_overflow(product, sizes[2], &product);
  return overflow ? UINT64_MAX : product;
}

Sizes read_extent(const std::string& kernel, const char* option, const kp_extent& extent) {
  if (extent.count < 0 || extent.count > 3) {
    fail(KP_ARGUMENT_ERROR, "{}: {} takes one to three sizes, got {}", kernel, option,
         extent.count);
  }
  Sizes sizes{1, 1, 1};
  for (size_t axis = 0; axis < static_cast<size_t>(extent.count); ++axis) {
    if (extent.sizes[axis] < 0) {
      fail(KP_ARGUMENT_ERROR, "{}: {} cannot be negative, got {}", kernel, option,
           extent.sizes[axis]);
    }
    sizes[axis] = static_cast<uint64_t>(extent.sizes[axis]);
  }
  return sizes;
}

bool given(const Size3& required) {
  return required[0] != 0 && required[1] != 0 && required[2] != 0;
}

/// The sizes that the launch gives, or else those that the kernel demands.
Sizes read_required(const std::string& kernel, const char* option, const kp_extent& extent,
                    const Size3& required) {
  const Sizes sizes = read_extent(kernel, option, extent);
  const Sizes only{required[0], required[1], required[2]};
  if (!given(required)) return sizes;
  if (!given(extent) || sizes == only) return only;
  fail(KP_LAUNCH_ERROR, "{0}: its code requires a {1} of ({2}), got ({3}). Leave {1} out.", kernel,
       option, fmt::join(only, ", "), fmt::join(sizes, ", "));
}

void check_combination(const std::string& kernel, const kp_launch_options& options,
                       const Limits& limits) {
  if (given(options.threads) && given(options.grid)) {
    fail(KP_ARGUMENT_ERROR, "{}: give threads or grid, not both", kernel);
  }
  if (!given(options.threads) &&
      !(given(options.grid) && (given(options.block) || given(limits.required.block)))) {
    fail(KP_ARGUMENT_ERROR, "{}: the launch has no size. Give threads, or both grid and block.",
         kernel);
  }
  if (options.flags > KP_LAUNCH_COOPERATIVE)
    fail(KP_ARGUMENT_ERROR, "{}: unknown launch flags {:#x}", kernel, options.flags);
  if (options.shared < 0) {
    fail(KP_ARGUMENT_ERROR, "{}: shared cannot be negative, got {}", kernel, options.shared);
  }
}

Sizes choose_block(const Sizes& threads, const Limits& limits) {
  if (threads[1] == 1 && threads[2] == 1) return {block_for(threads[0], limits), 1, 1};
  if (volume(threads) <= limits.threads && threads[2] <= Limits::block[2]) return threads;
  const uint64_t most = block_for(UINT64_MAX, limits);
  // Doubling the axes in turn gives 16x16 and 8x8x4, and wastes nothing on an axis that is short.
  Sizes block{1, 1, 1};
  for (bool grew = true; grew;) {
    grew = false;
    for (size_t axis = 0; axis < 3; ++axis) {
      if (block[axis] >= std::min<uint64_t>(threads[axis], Limits::block[axis])) continue;
      if (2 * volume(block) > most) return block;
      block[axis] *= 2;
      grew = true;
    }
  }
  return block;
}

[[noreturn, gnu::cold, gnu::noinline]] void refuse_threads(const std::string& kernel,
                                                           uint64_t threads, const Limits& limits) {
  std::string cause = "CUDA's limit";
  if (limits.threads == limits.launch_bounds) {
    cause = "the kernel's __launch_bounds__";
  } else if (limits.threads < Limits::device_threads) {
    cause = fmt::format("the most that fit with {} registers each", limits.registers);
  }
  fail(KP_LAUNCH_ERROR, "{}: {} threads in a block is more than {}, {}. Use a smaller block.",
       kernel, threads, limits.threads, cause);
}

Size3 narrow(const std::string& kernel, const char* what, const Sizes& sizes, const Size3& most) {
  Size3 result{};
  for (size_t axis = 0; axis < 3; ++axis) {
    if (sizes[axis] > most[axis]) {
      fail(KP_LAUNCH_ERROR, "{}: a {} size of {} in {} is more than {}, CUDA's limit.", kernel,
           what, sizes[axis], axis_names[axis], most[axis]);
    }
    result[axis] = static_cast<uint32_t>(sizes[axis]);
  }
  return result;
}

/// With `threads`, the grid grows to a whole number of clusters.
[[gnu::noinline]] Size3 plan_cluster(const std::string& kernel, const kp_launch_options& options,
                                     const Limits& limits, Sizes& grid) {
  const RequiredSizes& required = limits.required;
  if (!given(options.cluster) && !given(required.cluster)) {
    if (!limits.needs_cluster) return {};
    fail(KP_LAUNCH_ERROR, "{}: its __cluster_dims__ has no sizes, so the launch must give cluster.",
         kernel);
  }
  const Sizes cluster = read_required(kernel, "cluster", options.cluster, required.cluster);
  if (has_zero(cluster)) fail(KP_ARGUMENT_ERROR, "{}: a cluster cannot be empty", kernel);
  if (limits.cluster == 0) {
    fail(KP_LAUNCH_ERROR, "{}: clusters need a GPU of compute capability 9.0 or later", kernel);
  }
  if (volume(cluster) > limits.cluster && !given(required.cluster)) {
    fail(KP_LAUNCH_ERROR, "{}: {} blocks in a cluster is more than {}, CUDA's limit.", kernel,
         volume(cluster), limits.cluster);
  }
  for (size_t axis = 0; axis < 3; ++axis) {
    if (required.grid_of_clusters && !given(options.threads))
      grid[axis] = volume({grid[axis], cluster[axis], 1});
    const uint64_t rest = grid[axis] % cluster[axis];
    if (rest != 0 && !given(options.threads)) {
      fail(KP_LAUNCH_ERROR, "{}: a grid of {} in {} is not a whole number of clusters of {}.",
           kernel, grid[axis], axis_names[axis], cluster[axis]);
    }
    if (rest != 0) grid[axis] += cluster[axis] - rest;
    if (required.grid_of_clusters && limits.forms_clusters) grid[axis] /= cluster[axis];
  }
  return given(required.cluster) ? Size3() : narrow(kernel, "cluster", cluster, Limits::grid);
}

}  // namespace

[[gnu::hot, gnu::flatten]] std::optional<Geometry> plan_any_geometry(
    const std::string& kernel, const kp_launch_options& options, const Limits& limits) {
  check_combination(kernel, options, limits);
  Sizes grid = read_extent(kernel, "grid", options.grid);
  Sizes block = read_required(kernel, "block", options.block, limits.required.block);
  if (given(options.threads)) {
    const Sizes threads = read_extent(kernel, "threads", options.threads);
    if (has_zero(threads)) return std::nullopt;
    if (!given(options.block) && !given(limits.required.block))
      block = choose_block(threads, limits);
    if (has_zero(block)) fail(KP_ARGUMENT_ERROR, "{}: threads do not fit in a block of 0", kernel);
    for (size_t axis = 0; axis < 3; ++axis) grid[axis] = (threads[axis] - 1) / block[axis] + 1;
  }
  if (has_zero(grid) || has_zero(block)) return std::nullopt;

  if (volume(block) > limits.threads) refuse_threads(kernel, volume(block), limits);
  if (!shared_fits(options, limits)) {
    fail(KP_LAUNCH_ERROR,
         "{}: {} bytes of dynamic and {} of static shared memory is more than {}, the device's "
         "limit for a block.",
         kernel, options.shared, limits.static_shared, limits.shared);
  }
  const Size3 cluster = plan_cluster(kernel, options, limits, grid);
  return Geometry{
      narrow(kernel, "grid", grid, Limits::grid), narrow(kernel, "block", block, Limits::block),
      static_cast<uint32_t>(options.shared), (options.flags & KP_LAUNCH_COOPERATIVE) != 0, cluster};
}

}  // namespace kp
