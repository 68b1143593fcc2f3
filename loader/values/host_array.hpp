#pragma once

#include <optional>

#include "memory/buffer.hpp"
#include "values/decoder.hpp"

namespace kp {

inline bool is_host_array(const kp_value& value) {
  return value.tag == KP_VALUE_ARRAY || value.tag == KP_VALUE_ARRAY_ON_HOST;
}

/// Packed elements in the host's memory: the caller's own, or a copy.
struct Elements {
  const Type* type = nullptr;
  std::vector<int64_t> shape;
  std::span<std::byte> bytes;
  std::vector<std::byte> copy;
  /// The buffers and textures whose addresses are among them.
  std::vector<Use> references;
  /// Whether they were made from values. Bytes that were only copied tell no references.
  bool is_encoded = false;
};

/// Reads a kp_host_array. What does not fit is a Mismatch, whose text can stand by itself.
class HostArray {
 public:
  /// Fails with an ArgumentError if its fields make no sense.
  explicit HostArray(const kp_host_array* given);

  [[nodiscard]] const kp_host_array& fields() const { return fields_; }
  [[nodiscard]] bool has(uint32_t flags) const { return (fields_.flags & flags) != 0; }
  [[nodiscard]] Shape shape() const { return {fields_.shape, fields_.rank}; }
  /// That of `data`, which for packed bytes is uint8; null if a list takes its place.
  [[nodiscard]] const Type* type() const { return type_; }
  /// Whether it is a script's list or string, which has no dtype of its own to go by.
  [[nodiscard]] bool is_untyped() const;
  /// Such as "a float64 array".
  [[nodiscard]] std::string description() const;

  /// What it stands for where the type is no pointer. `keeper` gets what that points to.
  [[nodiscard]] kp_value plain_value(std::optional<Decoder>& keeper) const;
  /// Its memory as it is, for a pointer to `target`. It must be contiguous, unless it
  /// `may_have_gaps`, which then count as elements.
  [[nodiscard]] Elements in_place(const Type& target, bool may_have_gaps = false) const;
  /// Its shape and its elements, converted to a type for the memory of `device`.
  [[nodiscard]] std::vector<int64_t> shape_as(const Type& type) const;
  [[nodiscard]] Elements converted(const Type& type, const Device& device) const;

 private:
  [[nodiscard]] bool is_contiguous() const;
  /// Its elements in row-major order.
  [[nodiscard]] Elements gathered() const;
  /// All that lies from its first element to its last.
  [[nodiscard]] Elements with_gaps() const;
  /// What each element of `data` becomes: `type`, or what its arrays are made of.
  [[nodiscard]] const Type& part_of(const Type& type) const;

  kp_host_array fields_;
  const Type* type_ = nullptr;
};

}  // namespace kp
