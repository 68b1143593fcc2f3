// Sets prime[i] to whether first + i is one.
__global__ void mark_primes(unsigned long long first, int* prime, int n) {
  const int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i >= n) return;
  const unsigned long long number = first + i;
  bool found = number == 2 || (number > 2 && number % 2 == 1);
  for (unsigned long long by = 3; found && by * by <= number; by += 2) found = number % by != 0;
  prime[i] = found;
}

__global__ void count(const int* marks, int n, int* total) {
  const int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i < n && marks[i] != 0) atomicAdd(total, 1);
}
