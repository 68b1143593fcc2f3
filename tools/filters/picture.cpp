#include "picture.hpp"

#include <png.h>

#include <array>
#include <cmath>
#include <random>

namespace {

void check(int succeeded, const png_image& image, const std::filesystem::path& path) {
  if (succeeded == 0) throw std::runtime_error(path.string() + ": " + image.message);
}

std::array<double, 3> sample_colour(double x, double y) {
  for (int hill = 2; hill >= 0; --hill) {
    if (y > 190 + 55 * hill + 30 * std::sin(x / (50 + 25 * hill) + 2 * hill))
      return {110.0 - 40 * hill, 190.0 - 45 * hill, 130.0 - 40 * hill};
  }
  if (std::hypot(x - 450, y - 100) < 55) return {240, 215, 70};
  return {70 + y / 2, 130 + y / 3, 230};
}

}  // namespace

Picture Picture::read(const std::filesystem::path& path) {
  png_image image{.version = PNG_IMAGE_VERSION};
  check(png_image_begin_read_from_file(&image, path.c_str()), image, path);
  image.format = PNG_FORMAT_RGB;
  Picture picture{image.width, image.height,
                  std::vector<uint8_t>(size_t{3} * image.width * image.height)};
  check(png_image_finish_read(&image, nullptr, picture.bytes.data(), 0, nullptr), image, path);
  return picture;
}

Picture Picture::sample() {
  Picture picture{640, 400};
  std::minstd_rand grain;  // NOLINT(bugprone-random-generator-seed): the same picture each time
  for (uint32_t y = 0; y < picture.height; ++y) {
    for (uint32_t x = 0; x < picture.width; ++x) {
      for (const double level : sample_colour(x, y))
        picture.bytes.push_back(
            static_cast<uint8_t>(level + static_cast<double>(grain() % 25) - 12));
    }
  }
  return picture;
}

void Picture::write(const std::filesystem::path& path) const {
  const std::filesystem::path partial = path.string() + ".partial";
  png_image image{
      .version = PNG_IMAGE_VERSION, .width = width, .height = height, .format = PNG_FORMAT_RGB};
  check(png_image_write_to_file(&image, partial.c_str(), 0, bytes.data(), 0, nullptr), image, path);
  std::filesystem::rename(partial, path);
}
