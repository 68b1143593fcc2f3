#pragma once

#include <cstdint>
#include <filesystem>
#include <vector>

/// Rows of pixels, each red, green and blue.
struct Picture {
  static Picture read(const std::filesystem::path& path);
  /// A sun above hills, with grain.
  static Picture sample();

  /// Replaces the file in one step, so that a viewer never sees half of it.
  void write(const std::filesystem::path& path) const;

  uint32_t width;
  uint32_t height;
  std::vector<uint8_t> bytes;
};
