// Cooperative groups for the CPU: the grid, the block, tiles of up to a warp, and coalesced groups.
#pragma once

#include <kernport/cpu/dialect.hpp>

namespace cooperative_groups {

/// Any group inside a block.
class thread_group {
 public:
  /// `lanes` is 0 for the whole block.
  explicit thread_group(unsigned lanes) : lanes_(lanes) {}

  void sync() const { lanes_ ? __syncwarp(lanes_) : __syncthreads(); }
  unsigned num_threads() const {
    return lanes_ ? __popc(lanes_) : blockDim.x * blockDim.y * blockDim.z;
  }
  unsigned size() const { return num_threads(); }
  unsigned thread_rank() const {
    return lanes_ ? __popc(lanes_ & ((1U << kernport_cpu::lane()) - 1))
                  : kernport_cpu::thread_rank();
  }
  unsigned kernport_lanes() const { return lanes_; }

 protected:
  unsigned lanes_;
};

class thread_block : public thread_group {
 public:
  thread_block() : thread_group(0) {}

  static void sync() { __syncthreads(); }
  static unsigned thread_rank() { return kernport_cpu::thread_rank(); }
  static unsigned num_threads() { return blockDim.x * blockDim.y * blockDim.z; }
  static unsigned size() { return num_threads(); }
  static dim3 group_index() { return blockIdx; }
  static dim3 thread_index() { return threadIdx; }
  static dim3 dim_threads() { return blockDim; }
  static dim3 group_dim() { return blockDim; }
};

class grid_group {
 public:
  bool is_valid() const { return (kernport_cpu::block->launch->flags & KP_LAUNCH_GRID_SYNC) != 0; }
  void sync() const { kernport_cpu::pause(kernport_cpu::host->sync_grid); }

  static unsigned long long num_blocks() { return 1ULL * gridDim.x * gridDim.y * gridDim.z; }
  static unsigned long long block_rank() {
    return (1ULL * blockIdx.z * gridDim.y + blockIdx.y) * gridDim.x + blockIdx.x;
  }
  static unsigned long long num_threads() { return num_blocks() * thread_block::size(); }
  static unsigned long long size() { return num_threads(); }
  static unsigned long long thread_rank() {
    return block_rank() * thread_block::size() + thread_block::thread_rank();
  }
  static dim3 dim_blocks() { return gridDim; }
  static dim3 group_dim() { return gridDim; }
  static dim3 block_index() { return blockIdx; }
};

/// Some lanes of one warp, ranked in their order.
class coalesced_group : public thread_group {
 public:
  explicit coalesced_group(unsigned lanes, unsigned rank = 0, unsigned count = 1)
      : thread_group(lanes), rank_(rank), count_(count) {}

  unsigned meta_group_rank() const { return rank_; }
  unsigned meta_group_size() const { return count_; }

  template <class T>
  T shfl(T value, unsigned rank) const {
    const bool adjacent =
        ((lanes_ >> __builtin_ctz(lanes_)) + 1 & lanes_ >> __builtin_ctz(lanes_)) == 0;
    rank %= size();
    return kernport_cpu::read_lane(
        lanes_, value, adjacent ? __builtin_ctz(lanes_) + rank : __fns(lanes_, 0, rank + 1));
  }
  template <class T>
  T shfl_up(T value, unsigned delta) const {
    return shfl(value, thread_rank() >= delta ? thread_rank() - delta : thread_rank());
  }
  template <class T>
  T shfl_down(T value, unsigned delta) const {
    return shfl(value, thread_rank() + delta < size() ? thread_rank() + delta : thread_rank());
  }

  int any(int predicate) const { return __any_sync(lanes_, predicate); }
  int all(int predicate) const { return __all_sync(lanes_, predicate); }
  unsigned ballot(int predicate) const { return by_rank(__ballot_sync(lanes_, predicate)); }
  template <class T>
  unsigned match_any(T value) const {
    return by_rank(__match_any_sync(lanes_, value));
  }
  template <class T>
  unsigned match_all(T value, int& all_same) const {
    return by_rank(__match_all_sync(lanes_, value, &all_same));
  }

 private:
  unsigned by_rank(unsigned lanes) const {
    unsigned packed = 0;
    unsigned rank = 0;
    kernport_cpu::for_each_lane(lanes_,
                                [&](unsigned lane) { packed |= (lanes >> lane & 1) << rank++; });
    return packed;
  }

  unsigned rank_;
  unsigned count_;
};

inline coalesced_group tiled_partition(const thread_group& parent, unsigned size) {
  if (size == 0 || size > warpSize || (size & (size - 1)) != 0) {
    kernport_cpu::trap("a tile's size must be a power of two, up to 32");
  }
  const unsigned tile = parent.thread_rank() / size;
  unsigned lanes = (~0U >> (warpSize - size)) << (kernport_cpu::lane() & ~(size - 1));
  if (parent.kernport_lanes() != 0) {
    unsigned rank = lanes = 0;
    kernport_cpu::for_each_lane(parent.kernport_lanes(), [&](unsigned lane) {
      lanes |= unsigned{rank++ / size == tile} << lane;
    });
  }
  return coalesced_group(lanes, tile, (parent.size() + size - 1) / size);
}

template <unsigned Size, class Parent = void>
class thread_block_tile : public coalesced_group {
  static_assert(Size <= warpSize, "a tile of more than 32 threads is GPU-only");

 public:
  thread_block_tile(const coalesced_group& lanes) : coalesced_group(lanes) {}

  static constexpr unsigned num_threads() { return Size; }
  static constexpr unsigned size() { return Size; }
  static unsigned thread_rank() { return kernport_cpu::lane() % Size; }
  template <class T>
  T shfl_xor(T value, unsigned flip) const {
    return shfl(value, thread_rank() ^ flip);
  }
};

template <unsigned Size, class Parent>
thread_block_tile<Size, Parent> tiled_partition(const Parent& parent) {
  return tiled_partition(parent, Size);
}

inline thread_block this_thread_block() { return {}; }
inline grid_group this_grid() { return {}; }
inline thread_block_tile<1> this_thread() { return tiled_partition(thread_block(), 1); }
[[gnu::always_inline]] inline coalesced_group coalesced_threads(unsigned line = __builtin_LINE()) {
  return coalesced_group(__activemask(line));
}

template <class Label>
coalesced_group labeled_partition(const coalesced_group& parent, Label label) {
  const unsigned lanes = kernport_cpu::match(parent.kernport_lanes(), label).same;
  const unsigned first = __builtin_ctz(lanes);
  const unsigned leaders = __ballot_sync(parent.kernport_lanes(), kernport_cpu::lane() == first);
  return coalesced_group(lanes, __popc(leaders & ((1U << first) - 1)), __popc(leaders));
}
inline coalesced_group binary_partition(const coalesced_group& parent, bool predicate) {
  return coalesced_group(kernport_cpu::match(parent.kernport_lanes(), predicate).same, predicate,
                         2);
}

template <class Group>
void sync(const Group& group) {
  group.sync();
}
template <class Group>
auto thread_rank(const Group& group) {
  return group.thread_rank();
}
template <class Group>
auto group_size(const Group& group) {
  return group.size();
}

}  // namespace cooperative_groups
