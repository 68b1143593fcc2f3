// The length of each closed travelling-salesman tour, with one thread for a tour.
// `distances` is cities x cities; `tours` is count x cities.
__global__ void score_tours(const float* distances, const unsigned char* tours, float* lengths,
                            int cities, int count) {
  const int index = blockIdx.x * blockDim.x + threadIdx.x;
  if (index >= count) return;
  const unsigned char* tour = tours + static_cast<size_t>(index) * cities;
  float length = 0;
  int from = tour[cities - 1];
  for (int step = 0; step < cities; ++step) {
    length += distances[from * cities + tour[step]];
    from = tour[step];
  }
  lengths[index] = length;
}
