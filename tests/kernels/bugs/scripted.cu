// A kernel that takes its accesses and barriers from a table. test_checks_against_a_model.py
// writes the tables.

#include "common.cuh"

enum class Action { read, write, atomic, block_barrier, warp_barrier, hand_over };

struct Step {
  Action action;
  int in_shared;
  int size;  // of an access in bytes, or of a barrier's groups of lanes
  int first_block, last_block, first_thread, last_thread;
  int base, block_stride, stride, flip;  // they give the element, or the thread that hands over
};

constexpr int shared_bytes = 4096;

template <class T>
__device__ unsigned access(Action action, unsigned char* memory, int index, unsigned char byte) {
  T* place = reinterpret_cast<T*>(memory) + index;
  if (action == Action::read) return *place % 251;
  *place = static_cast<T>(byte * 0x0101010101010101ULL);
  return 0;
}

__global__ void scripted(const Step* steps, int count, unsigned char* global, int* flags,
                         unsigned* sums, bool clears_shared) {
  __shared__ __align__(8) unsigned char shared[shared_bytes];
  const int b = blockIdx.x, t = threadIdx.x;
  for (int i = t; clears_shared && i < shared_bytes; i += blockDim.x) shared[i] = 0;
  __syncthreads();
  unsigned sum = 0;
  for (int number = 0; number < count; ++number) {
    const Step step = steps[number];
    if (step.action == Action::hand_over && global_id() == step.base) {
      __threadfence();
      atomicExch(&flags[number], 1);
    }
    if (b < step.first_block || b > step.last_block) continue;
    if (step.action == Action::block_barrier) __syncthreads();
    if (t < step.first_thread || t > step.last_thread) continue;
    unsigned char* memory = step.in_shared ? shared : global;
    const int index = step.base + b * step.block_stride + (t ^ step.flip) * step.stride;
    const unsigned char byte = global_id() + 37 * number;
    if (step.action == Action::warp_barrier) {
      const int first = t / step.size * step.size;
      __syncwarp(~0U >> (32 - min(step.size, blockDim.x - first)) << first % 32);
    } else if (step.action == Action::hand_over) {
      while (*static_cast<volatile int*>(&flags[number]) == 0) {
      }
      __threadfence();
    } else if (step.action == Action::atomic) {
      atomicAdd(reinterpret_cast<unsigned*>(memory) + index, 1);
    } else if (step.action != Action::block_barrier) {
      if (step.size == 1) sum += access<unsigned char>(step.action, memory, index, byte);
      if (step.size == 2) sum += access<unsigned short>(step.action, memory, index, byte);
      if (step.size == 4) sum += access<unsigned>(step.action, memory, index, byte);
      if (step.size == 8) sum += access<unsigned long long>(step.action, memory, index, byte);
    }
  }
  sums[global_id()] = sum;
}
