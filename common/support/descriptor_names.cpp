#include "support/descriptor_names.hpp"

#include <fcntl.h>

#include <atomic>

namespace kp {

DescriptorNames::DescriptorNames()
    : folder_(fs::canonical("/proc/self") / "fd"), opened_(folder_, O_PATH | O_DIRECTORY) {}

std::string DescriptorNames::of(const File& file) const {
  static std::atomic<uint64_t> given{0};
  std::string path = folder_ / std::to_string(opened_.descriptor()) / "";
  // A serial number in binary, whose digits change nothing in a path.
  for (uint64_t serial = ++given; serial > 0; serial /= 2) path += serial % 2 == 0 ? "/" : "./";
  return path + std::to_string(file.descriptor());
}

}  // namespace kp
