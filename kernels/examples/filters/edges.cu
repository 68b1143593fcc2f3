// Inks the edges: darkens each pixel by the steepest Sobel gradient of its channels.
#include "pixels.cuh"

__global__ void filter(const unsigned char* in, unsigned char* out, int width, int height) {
  const Place place(width, height);
  if (!place.is_inside()) return;
  float steepest = 0;
  for (int c = 0; c < 3; ++c) {
    float across = 0;
    float down = 0;
    for (int side = -1; side <= 1; ++side) {
      const int weight = side == 0 ? 2 : 1;
      across += weight * (in[place.at(c, 1, side)] - in[place.at(c, -1, side)]);
      down += weight * (in[place.at(c, side, 1)] - in[place.at(c, side, -1)]);
    }
    steepest = fmaxf(steepest, hypotf(across, down));
  }
  for (int c = 0; c < 3; ++c)
    out[place.at(c)] = to_byte(in[place.at(c)] * (1 - strength * steepest / 255));
}
