#include <thrust/execution_policy.h>
#include <thrust/sort.h>

extern "C" void sort_keys(int* keys, int n) { thrust::sort(thrust::device, keys, keys + n); }
