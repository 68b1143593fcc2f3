#include "model/address_slots.hpp"

#include <fmt/format.h>

namespace kp {
namespace {

void add_address_slots(const AddressSlot& part, std::vector<AddressSlot>& slots) {
  const Type& type = *part.type;
  if (!type.holds_addresses) return;
  if (type.kind == Kind::array) {
    for (size_t index = 0; index < type.count(); ++index) {
      add_address_slots({part.offset + index * type.element->size, type.element,
                         fmt::format("{}[{}]", part.path, index)},
                        slots);
    }
  } else if (type.kind == Kind::record) {
    for (const Member& member : type.members) {
      add_address_slots({part.offset + member.value, member.type, part.path + "." + member.name},
                        slots);
    }
  } else {
    slots.push_back(part);
  }
}

}  // namespace

std::vector<AddressSlot> address_slots(const Type& type) {
  std::vector<AddressSlot> slots;
  add_address_slots({0, &type, ""}, slots);
  return slots;
}

}  // namespace kp
