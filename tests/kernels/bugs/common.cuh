#pragma once

// Each kernel in this folder has one bug if its parameter `bug` is true, and is correct if not.
// A comment marks the line of the finding with "<- bug", and the finding's other line with
// "<- other"; a kernel's marks are those of its paragraph. A kernel with no `bug` is a correct
// idiom that a checker could mistake for a bug.
//
// `mirror` numbers the threads and blocks backwards, so that a race runs in the opposite order.

__device__ inline int global_id() { return blockIdx.x * blockDim.x + threadIdx.x; }

__device__ inline int thread_id(bool mirror) {
  return mirror ? blockDim.x - 1 - threadIdx.x : threadIdx.x;
}

__device__ inline int block_id(bool mirror) {
  return mirror ? gridDim.x - 1 - blockIdx.x : blockIdx.x;
}

__device__ inline int global_id(bool mirror) {
  return block_id(mirror) * blockDim.x + thread_id(mirror);
}
