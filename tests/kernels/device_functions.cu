// printf, assert, malloc, and barriers that wait for copies.
#include <cassert>
#include <cstdio>
#include <cuda/barrier>

__global__ void prints_fields(int* counts, const char* null) {
  const long long big = 0x123456789abLL;
  char local[] = "local";
  __shared__ char shared[2];
  shared[0] = 's', shared[1] = 0;
  counts[0] = printf("plain 100%%\n");
  counts[1] = printf("%d %i %u %x %#X %o %c\n", -1, 2, -3, 255, 255, 8, 'a');
  printf("%ld %d %lld %lu %llx %hd\n", long(-big), 1, big, (unsigned long)big, big, 70000);
  printf("%d %+08.3f %e %G %a %.f\n", 1, 1.5f, 2.5, 1e-10, 1.0, 2.5);
  printf("%s|%5s|%-5s|%.2s|%s|%s|%s\n", "a", "b", "c", "defg", null, local, shared);
  counts[2] = printf("%p %p %*d|%*d|\n", null, (void*)big, 4, 42, -4, 42);
  counts[3] = printf(null);
}

__global__ void prints_places() { printf("block %d, thread %d\n", blockIdx.x, threadIdx.x); }

__global__ void prints_text_at(unsigned long long address) { printf("%s", (const char*)address); }

__global__ void asserts(int limit) { assert(blockIdx.x == 0 || threadIdx.x < limit); }

struct Node {
  Node* next;
  int value;
};

/// Each thread builds a list of the numbers up to its own.
__global__ void builds_lists(unsigned long long* heads) {
  const int own = blockIdx.x * blockDim.x + threadIdx.x;
  Node* head = nullptr;
  for (int value = 0; value <= own % 50; ++value) head = new Node{head, value};
  heads[own] = (unsigned long long)head;
}

__global__ void sums_and_frees_lists(const unsigned long long* heads, int* sums) {
  const int own = blockIdx.x * blockDim.x + threadIdx.x;
  for (Node* node = (Node*)heads[own]; node;) {
    sums[own] += node->value;
    Node* next = node->next;
    delete node;
    node = next;
  }
}

/// Allocates a block and frees it. An `alignment` of 0 stands for malloc.
__global__ void allocates(unsigned long long* address, size_t size, size_t alignment) {
  void* block = alignment ? __nv_aligned_device_malloc(size, alignment) : malloc(size);
  *address = (unsigned long long)block;
  free(block);
}

__global__ void frees_twice(unsigned long long* address) {
  *address = (unsigned long long)malloc(8);
  for (int turn = 0; turn < 2; ++turn) free(*(void* volatile*)address);
}

/// The first warp fetches each row, and the others add it up.
__global__ void sums_rows(const int* rows, int count, int* sums) {
#pragma nv_diag_suppress static_var_with_dynamic_init
  __shared__ cuda::barrier<cuda::thread_scope_block> filled, emptied;
  __shared__ int row[96];
  if (threadIdx.x == 0) init(&filled, blockDim.x), init(&emptied, blockDim.x);
  __syncthreads();
  if (threadIdx.x < 32) {
    for (int i = 0; i < count; ++i) {
      emptied.arrive_and_wait();
      cuda::memcpy_async(row + 3 * threadIdx.x, rows + 96 * i + 3 * threadIdx.x, 12, filled);
      (void)filled.arrive();
    }
    return;
  }
  for (int i = 0; i < count; ++i) {
    (void)emptied.arrive();
    filled.arrive_and_wait();
    sums[threadIdx.x - 32] += row[threadIdx.x - 32];
  }
}
