#pragma once

#include <deque>
#include <span>
#include <vector>

#include "model/type.hpp"

namespace kp {

/// Turns bytes into tagged values, and owns all that those point to.
class Decoder {
 public:
  explicit Decoder(std::vector<std::byte> bytes) : bytes_(std::move(bytes)) {}

  /// The one value that the bytes hold. `for_host` reads `const char*` as text.
  kp_value value(const Type& type, bool for_host);
  /// A list of all the elements that they hold.
  kp_value elements(const Type& type);
  /// The same, as lists that are nested by the shape. With no axes, the one element.
  kp_value nested(const Type& type, std::span<const int64_t> shape, size_t offset = 0);

 private:
  kp_value load(const Type& type, const std::byte* in);
  kp_value load_sequence(uint32_t tag, const Type& element, size_t count, const std::byte* in);

  std::vector<std::byte> bytes_;
  std::deque<std::vector<kp_value>> lists_;
  std::string text_;
};

/// Keeps the values that point into `bytes` for the caller, as kernport.h promises.
Decoder& keep_decoder(std::vector<std::byte> bytes);

}  // namespace kp
