// Warms the picture, with a gamma for each channel.
#include "pixels.cuh"

#ifndef WARMTH
#define WARMTH 0.3F
#endif

__global__ void filter(const unsigned char* in, unsigned char* out, int width, int height) {
  const Place place(width, height);
  if (!place.is_inside()) return;
  for (int c = 0; c < 3; ++c) {
    const float gamma = expf(WARMTH * strength * (c - 1));
    out[place.at(c)] = to_byte(255 * powf(in[place.at(c)] / 255.0F, gamma));
  }
}
