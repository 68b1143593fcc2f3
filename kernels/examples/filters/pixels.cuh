// What the filters have in common. A picture has three bytes a pixel: red, green and blue.
#pragma once

/// The host sets it at each load.
__constant__ float strength = 1;

struct Place {
  __device__ Place(int width, int height)
      : x(blockIdx.x * blockDim.x + threadIdx.x),
        y(blockIdx.y * blockDim.y + threadIdx.y),
        width(width),
        height(height) {}

  __device__ bool is_inside() const { return x < width && y < height; }

  /// The index of a channel of a neighbour. The picture's edge goes on for ever.
  __device__ size_t at(int channel, int dx = 0, int dy = 0) const {
    const size_t row = min(max(y + dy, 0), height - 1);
    return 3 * (row * width + min(max(x + dx, 0), width - 1)) + channel;
  }

  int x, y, width, height;
};

__device__ inline unsigned char to_byte(float value) {
  return static_cast<unsigned char>(fminf(fmaxf(value, 0), 255) + 0.5F);
}
