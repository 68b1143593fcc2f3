// A genetic solver for the travelling salesman. A tour is a row of bytes, one for each city.

/// `shared` is the bytes of `distances`, which is cities x cities. Any grid will do.
__global__ void score(const float* distances, const unsigned char* tours, float* lengths,
                      int cities, int count) {
  extern __shared__ float near[];
  for (int i = threadIdx.x; i < cities * cities; i += blockDim.x) near[i] = distances[i];
  __syncthreads();
  const bool in_words = (reinterpret_cast<size_t>(tours) | cities) % 16 == 0;
  for (int index = blockIdx.x * blockDim.x + threadIdx.x; index < count;
       index += gridDim.x * blockDim.x) {
    const unsigned char* tour = tours + static_cast<size_t>(index) * cities;
    float length = 0;
    int from = tour[cities - 1];
    const auto go = [&](int to) {
      length += near[from * cities + to];
      from = to;
    };
    for (int step = 0; in_words && step < cities; step += 16) {
      const uint4 next = *reinterpret_cast<const uint4*>(tour + step);
      const unsigned words[] = {next.x, next.y, next.z, next.w};
      for (int byte = 0; byte < 16; ++byte) go(words[byte / 4] >> 8 * (byte % 4) & 0xFF);
    }
    for (int step = 0; !in_words && step < cities; ++step) go(tour[step]);
    lengths[index] = length;
  }
}

/// Makes random tours. `dice` has the shape of `tours`.
__global__ void shuffle(const unsigned* dice, unsigned char* tours, int cities, int count) {
  const int index = blockIdx.x * blockDim.x + threadIdx.x;
  if (index >= count) return;
  const size_t row = static_cast<size_t>(index) * cities;
  for (int city = 0; city < cities; ++city) {
    const size_t other = row + dice[row + city] % (city + 1);
    if (other != row + city) tours[row + city] = tours[other];
    tours[other] = city;
  }
}

/// `ranked` has the shortest tours first. The very best passes on as it is. Each other child has a
/// stretch of one parent, then the other cities in a second parent's order, and then one stretch
/// reversed. `dice` has six numbers for a child.
__global__ void breed(const unsigned char* ranked, const unsigned* dice, unsigned char* children,
                      int cities, int count) {
  const int index = blockIdx.x * blockDim.x + threadIdx.x;
  if (index >= count) return;
  const unsigned* die = dice + 6 * static_cast<size_t>(index);
  const int parents = index == 0 ? 1 : max(1, count / 8);
  const unsigned char* mother = ranked + static_cast<size_t>(die[0] % parents) * cities;
  const unsigned char* father = ranked + static_cast<size_t>(die[1] % parents) * cities;
  unsigned char* child = children + static_cast<size_t>(index) * cities;

  bool taken[256] = {};
  const int start = die[2] % cities;
  int filled = index == 0 ? cities : 1 + die[3] % cities;
  for (int i = 0; i < filled; ++i) taken[child[i] = mother[(start + i) % cities]] = true;
  int resume = 0;
  while (father[resume] != child[filled - 1]) ++resume;
  for (int i = 0; i < cities; ++i) {
    if (const unsigned char city = father[(resume + i) % cities]; !taken[city])
      child[filled++] = city;
  }
  if (index == 0) return;
  for (int low = die[4] % cities, high = die[5] % cities; low < high; ++low, --high) {
    const unsigned char city = child[low];
    child[low] = child[high];
    child[high] = city;
  }
}
