__device__ int scale(int x) { return FACTOR * x; }
