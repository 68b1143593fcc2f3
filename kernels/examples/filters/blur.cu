// A Gaussian blur, whose deviation is the strength in pixels.
#include "pixels.cuh"

__global__ void filter(const unsigned char* in, unsigned char* out, int width, int height) {
  const Place place(width, height);
  if (!place.is_inside()) return;
  const int radius = static_cast<int>(ceilf(3 * strength));
  float sums[3] = {};
  float total = 0;
  for (int dy = -radius; dy <= radius; ++dy) {
    for (int dx = -radius; dx <= radius; ++dx) {
      const float weight = expf(-(dx * dx + dy * dy) / (2 * strength * strength));
      for (int c = 0; c < 3; ++c) sums[c] += weight * in[place.at(c, dx, dy)];
      total += weight;
    }
  }
  for (int c = 0; c < 3; ++c) out[place.at(c)] = to_byte(sums[c] / total);
}
