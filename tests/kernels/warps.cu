#include <cooperative_groups.h>
#include <cooperative_groups/reduce.h>
#include <cooperative_groups/scan.h>

namespace cg = cooperative_groups;

// Each thread applies the operation to its own x. Those whose lane is not in `mask` do nothing.
#define WARP_KERNEL(name, T, ...)                                                          \
  __global__ void name(const T* in, T* out, unsigned mask, int operand, int width) {       \
    const unsigned i = (blockIdx.x * blockDim.y + threadIdx.y) * blockDim.x + threadIdx.x; \
    const unsigned lane = (threadIdx.y * blockDim.x + threadIdx.x) % 32;                   \
    const T x = in[i];                                                                     \
    int flag = 0;                                                                          \
    if (mask >> lane & 1) out[i] = (__VA_ARGS__);                                          \
  }

WARP_KERNEL(shfl, int, __shfl_sync(mask, x, operand, width))
WARP_KERNEL(shfl_up, int, __shfl_up_sync(mask, x, operand, width))
WARP_KERNEL(shfl_down, int, __shfl_down_sync(mask, x, operand, width))
WARP_KERNEL(shfl_xor, int, __shfl_xor_sync(mask, x, operand, width))
WARP_KERNEL(shfl_double, double, __shfl_xor_sync(mask, x, operand, width))
WARP_KERNEL(ballot, int, __ballot_sync(mask, x > operand))
WARP_KERNEL(any_above, int, __any_sync(mask, x > operand))
WARP_KERNEL(all_above, int, __all_sync(mask, x > operand))
WARP_KERNEL(uni, int, __uni_sync(mask, x > operand))
WARP_KERNEL(match_any, int, __match_any_sync(mask, x))
WARP_KERNEL(match_all, int, __match_all_sync(mask, 1LL * (x > operand) << 40, &flag))
WARP_KERNEL(match_all_flag, int, __match_all_sync(mask, x > operand, &flag), flag)
WARP_KERNEL(reduce_add, int, __reduce_add_sync(mask, x))
WARP_KERNEL(reduce_min, int, __reduce_min_sync(mask, x))
WARP_KERNEL(reduce_max, int, __reduce_max_sync(mask, x))
WARP_KERNEL(reduce_umin, int, __reduce_min_sync(mask, 1U * x))
WARP_KERNEL(reduce_umax, int, __reduce_max_sync(mask, 1U * x))
WARP_KERNEL(reduce_and, int, __reduce_and_sync(mask, x))
WARP_KERNEL(reduce_or, int, __reduce_or_sync(mask, x))
WARP_KERNEL(reduce_xor, int, __reduce_xor_sync(mask, x))
WARP_KERNEL(active, int, __activemask())

#define TILE cg::tiled_partition<8>(cg::this_thread_block())
WARP_KERNEL(tile_place, int,
            10000 * TILE.meta_group_size() + 100 * TILE.meta_group_rank() + TILE.thread_rank())
WARP_KERNEL(tile_shfl, int, TILE.shfl(x, 3))
WARP_KERNEL(tile_shfl_up, int, TILE.shfl_up(x, 3))
WARP_KERNEL(tile_shfl_down, int, TILE.shfl_down(x, 3))
WARP_KERNEL(tile_shfl_xor, int, TILE.shfl_xor(x, 3))
WARP_KERNEL(tile_ballot, int, TILE.ballot(x > 0))
WARP_KERNEL(tile_any, int, TILE.any(x > 2))
WARP_KERNEL(tile_all, int, TILE.all(x > -3))
WARP_KERNEL(tile_match_any, int, TILE.match_any(x))
WARP_KERNEL(tile_least, int, cg::reduce(TILE, x, cg::less<int>()))
WARP_KERNEL(tile_inclusive, int, cg::inclusive_scan(TILE, x))
WARP_KERNEL(tile_exclusive, int, cg::exclusive_scan(TILE, x))
WARP_KERNEL(tile_of_tile, int, cg::reduce(cg::tiled_partition<4>(TILE), x, cg::plus<int>()))
WARP_KERNEL(tile_binary, int, cg::reduce(cg::binary_partition(TILE, x > 0), x, cg::plus<int>()))
WARP_KERNEL(tile_labeled, int, cg::labeled_partition(TILE, x).size())
WARP_KERNEL(tile_dynamic, int, cg::tiled_partition(cg::this_thread_block(), 4).thread_rank())

// The two halves of each warp exchange through shared memory, on different branches.
__global__ void mirror_halves(const int* in, int* out) {
  __shared__ int held[1024];
  const int i = threadIdx.x;
  held[i] = in[i];
  if (i % 32 < 16) {
    __syncwarp(0x0000ffff);
    out[i] = held[i ^ 15];
  } else {
    __syncwarp(0xffff0000);
    out[i] = -held[i ^ 15];
  }
}

// Lanes that have returned are not waited for.
__global__ void ballot_after_return(unsigned* out) {
  if (threadIdx.x % 3 == 0) return;
  out[threadIdx.x] = __ballot_sync(~0U, true);
}
