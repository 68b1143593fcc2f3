// Threads that hand data over through fences, flags, counters and locks.

#include "common.cuh"

__device__ int peek(int* flag) { return atomicAdd(flag, 0); }

__global__ void atomic_flag(int* data, int* flag, int* out, bool bug, bool mirror) {
  if (global_id(mirror) == 0) {
    *data = 42;  // <- bug
    if (!bug) __threadfence();
    atomicExch(flag, 1);
  } else if (global_id(mirror) == gridDim.x * blockDim.x - 1) {
    while (peek(flag) == 0) {
    }
    __threadfence();
    *out = *data;  // <- other
  }
}

__global__ void volatile_flag(int* data, volatile int* flag, int* out, bool bug, bool mirror) {
  if (global_id(mirror) == 0) {
    *data = 42;  // <- bug
    if (!bug) __threadfence();
    *flag = 1;
  } else if (global_id(mirror) == gridDim.x * blockDim.x - 1) {
    while (*flag == 0) {
    }
    *out = *data;  // <- other
  }
}

__global__ void write_after_fence(int* data, int* flag, int* out, bool bug, bool mirror) {
  if (global_id(mirror) == 0) {
    __threadfence();
    *data = 42;  // <- bug
    if (!bug) __threadfence();
    atomicExch(flag, 1);
  } else if (global_id(mirror) == gridDim.x * blockDim.x - 1) {
    while (peek(flag) == 0) {
    }
    __threadfence();
    *out = *data;  // <- other
  }
}

__global__ void write_after_flag(int* data, int* flag, int* out, bool bug, bool mirror) {
  if (global_id(mirror) == 0) {
    __threadfence();
    atomicExch(flag, 1);
    if (bug) *data = 42;  // <- bug
  } else if (global_id(mirror) == gridDim.x * blockDim.x - 1) {
    while (peek(flag) == 0) {
    }
    __threadfence();
    *out = *data;  // <- other
  }
}

__global__ void block_fence(int* data, int* flag, int* out, bool bug, bool mirror) {
  if (global_id(mirror) == 0) {
    *data = 42;  // <- bug
    __threadfence_block();
    atomicExch(flag, 1);
  } else if (global_id(mirror) == blockDim.x - 1 + bug) {
    while (peek(flag) == 0) {
    }
    __threadfence_block();
    *out = *data;  // <- other
  }
}

__global__ void wrong_flag(int* data, int* flags, int* out, bool bug, bool mirror) {
  const int block = block_id(mirror);
  if (block < 2) {
    data[block] = 42;  // <- bug
    __threadfence();
    atomicExch(&flags[block], 1);
  } else {
    while (peek(&flags[0]) == 0) {
    }
    __threadfence();
    *out = data[bug];  // <- other
  }
}

// One thread publishes its whole block's work, and one thread waits for its whole block.
__global__ void block_to_block(int* data, int* flag, int* out, bool bug, bool mirror) {
  const int t = thread_id(mirror);
  if (block_id(mirror) == 0) {
    data[t] = t + 1;  // <- bug
    if (!bug) __syncthreads();
    if (t == 0) __threadfence(), atomicExch(flag, 1);
  } else {
    while (t == 0 && peek(flag) == 0) {
    }
    __threadfence();
    __syncthreads();
    out[t] = data[t];  // <- other
  }
}

__global__ void only_one_waits(int* data, int* flag, int* out, bool bug, bool mirror) {
  const int t = thread_id(mirror);
  if (block_id(mirror) == 0) {
    data[t] = t + 1;  // <- bug
    __threadfence();
    __syncthreads();
    if (t == 0) atomicExch(flag, 1);
  } else {
    while (t == 0 && peek(flag) == 0) {
    }
    __threadfence();
    if (!bug) __syncthreads();
    out[t] = data[t];  // <- other
  }
}

// The last block hears of the first only through those between them.
__global__ void relay(int* data, int* flags, int* out, bool bug, bool mirror) {
  const int block = block_id(mirror);
  if (block == 0) *data = 42;  // <- bug
  while (block > (bug ? 1 : 0) && peek(&flags[block - 1]) == 0) {
  }
  __threadfence();
  atomicExch(&flags[block], 1);
  if (block == gridDim.x - 1) *out = *data;  // <- other
}

__global__ void shared_flag(int* out, bool bug, bool mirror) {
  __shared__ int data;
  __shared__ volatile int ready;
  const int t = thread_id(mirror);
  if (t == 0) ready = 0;
  __syncthreads();
  if (t == 0) {
    data = 42;  // <- bug
    if (!bug) __threadfence_block();
    ready = 1;
  } else if (t == blockDim.x - 1) {
    while (!ready) {
    }
    *out = data;  // <- other
  }
}

__global__ void last_block(int* sums, unsigned* done, int* total, bool bug) {
  __shared__ bool is_last;
  if (threadIdx.x == 0) {
    sums[blockIdx.x] = blockIdx.x + 1;  // <- bug
    if (!bug) __threadfence();
    is_last = atomicInc(done, gridDim.x) == gridDim.x - 1;
  }
  __syncthreads();
  if (!is_last) return;
  for (int i = threadIdx.x; i < gridDim.x; i += blockDim.x) atomicAdd(total, sums[i]);  // <- other
  if (threadIdx.x == 0) *done = 0;
}

__global__ void lock_without_fence(int* lock, int* total, bool bug) {
  while (atomicCAS(lock, 0, 1) != 0) {
  }
  if (!bug) __threadfence();
  *total += global_id();  // <- bug <- other
  if (!bug) __threadfence();
  atomicExch(lock, 0);
}

__global__ void two_locks(int* locks, int* total, bool bug) {
  int* lock = &locks[bug ? blockIdx.x % 2 : 0];
  for (bool done = threadIdx.x != 0; !done;) {
    if (atomicCAS(lock, 0, 1) != 0) continue;
    __threadfence();
    *total += blockIdx.x + 1;  // <- bug <- other
    __threadfence();
    atomicExch(lock, 0);
    done = true;
  }
}

__global__ void lock_for_each_bucket(int* locks, int* buckets, int n, bool bug) {
  const int bucket = global_id() * 7 % n;
  while (atomicExch(&locks[bucket], 1) != 0) {
  }
  __threadfence();
  buckets[bug ? bucket / 2 : bucket] += global_id() + 1;  // <- bug <- other
  __threadfence();
  atomicExch(&locks[bucket], 0);
}

__global__ void ticket_lock(int* next, volatile int* serving, int* total) {
  const int ticket = atomicAdd(next, 1);
  while (*serving != ticket) {
  }
  __threadfence();
  *total += ticket;
  __threadfence();
  *serving = ticket + 1;
}

__global__ void shared_lock(int* out, bool bug) {
  __shared__ int lock, total;
  if (threadIdx.x == 0) lock = total = 0;
  __syncthreads();
  while (atomicCAS_block(&lock, 0, 1) != 0) {
  }
  __threadfence_block();
  if (bug) atomicExch_block(&lock, 0);
  total += threadIdx.x + 1;  // <- bug <- other
  __threadfence_block();
  if (!bug) atomicExch_block(&lock, 0);
  __syncthreads();
  out[global_id()] = total;
}

__global__ void block_atomics(int* counts, bool bug) {
  atomicAdd_block(&counts[bug ? 0 : blockIdx.x], 1);  // <- bug <- other
}

__global__ void mixed_scopes(int* count, bool bug, bool mirror) {
  const int block = block_id(mirror);
  if (block == 0) atomicAdd(count, 1);                                           // <- bug
  if (block == 1) bug ? atomicAdd_block(count, 1) : atomicAdd_system(count, 1);  // <- other
}

__global__ void cas_maximum(const float* x, float* most) {
  int* bits = reinterpret_cast<int*>(most);
  int old = *bits, assumed;
  do {
    assumed = old;
    old = atomicCAS(bits, assumed, __float_as_int(fmaxf(x[global_id()], __int_as_float(assumed))));
  } while (old != assumed);
}

__device__ __noinline__ void multiply(double* product, double factor) {
  auto* bits = reinterpret_cast<unsigned long long*>(product);
  for (unsigned long long seen = *bits;;) {
    const auto wanted = __double_as_longlong(__longlong_as_double(seen) * factor);
    const unsigned long long found = atomicCAS(bits, seen, wanted);
    if (found == seen) return;
    seen = found;
  }
}
__global__ void cas_product(double* product) { multiply(product, 1.001); }

__global__ void checks_then_stores(const int* x, int* most, bool bug) {
  const int own = x[global_id()];
  if (bug && own > *most) *most = own;  // <- bug <- other
  if (!bug) atomicMax(most, own);
}

__global__ void appends(int* count, int* list, bool bug) {
  const int place = atomicAdd(count, 1);
  list[bug ? place / 2 : place] = global_id() + 1;  // <- bug <- other
}

// A counter with no fence orders nothing, though the writer comes first.
__global__ void counter_orders_nothing(int* count, int* list, int* out, bool bug) {
  const int place = atomicAdd(count, 1);
  list[place] = global_id() + 1;                  // <- bug
  if (place > 0) out[place] = list[place - bug];  // <- other
}

__global__ void claims_a_slot(int* keys, int* values, int n) {
  int slot = global_id() * 5 % 16;
  while (atomicCAS(&keys[slot], 0, global_id() + 1) != 0) slot = (slot + 1) % n;
  values[slot] = global_id();
}

__global__ void own_grid_barrier(int* x, unsigned* arrived, int* out, bool bug, bool mirror) {
  const int i = global_id(mirror), n = gridDim.x * blockDim.x;
  x[i] = i + 1;  // <- bug
  __syncthreads();
  if (threadIdx.x == 0) {
    if (!bug) __threadfence();
    atomicAdd(arrived, 1);
    while (*static_cast<volatile unsigned*>(arrived) < gridDim.x) {
    }
    __threadfence();
  }
  __syncthreads();
  out[i] = x[n - 1 - i];  // <- other
}
