#pragma once

#include "model/type.hpp"

namespace kp {

/// A part of a value that may lead to memory: a pointer, a texture, or bytes of an unknown type.
struct AddressSlot {
  size_t offset;
  const Type* type;
  std::string path;  ///< such as ".rows[1]"; empty if it is the whole value
};

std::vector<AddressSlot> address_slots(const Type& type);

}  // namespace kp
