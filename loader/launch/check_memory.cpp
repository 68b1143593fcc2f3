#include "launch/check_memory.hpp"

#include "device/borrowing.hpp"
#include "launch/checked_launch.hpp"
#include "memory/host_copies.hpp"
#include "model/address_slots.hpp"
#include "support/error.hpp"

namespace kp {
namespace {

constexpr size_t address_size = sizeof(uint64_t);

}  // namespace

CheckMemory::CheckMemory(const Signature& signature, Frame& frame,
                         const std::vector<CheckBuild::Variable>& variables, Stream& cpu)
    : signature_(signature), frame_(frame), variables_(variables), cpu_(cpu), copies_(cpu) {
  for (const auto& variable : variables) {
    taken_.insert(variable.original.get());
    copies_.add(variable.original, variable.own);
  }
  for (size_t index = 0; index < signature.parameters.size(); ++index) follow_parameter(index);
  for (const auto& variable : variables) follow_elements(*variable.original, &variable);
  while (!unfollowed_.empty()) {
    const SharedBuffer buffer = std::move(unfollowed_.back());
    unfollowed_.pop_back();
    follow_elements(*buffer, nullptr);
  }

  copies_.copy();
  for (const auto& [in_frame, in_original, value, meaning] : patches_) {
    const uint64_t word = meaning == Patch::Meaning::address   ? moved(value)
                          : meaning == Patch::Meaning::texture ? copies_.moved_object(value)
                                                               : value;
    std::memcpy(in_frame ? in_frame : copies_.moved(in_original), &word, sizeof word);
  }
}

void CheckMemory::follow_parameter(size_t index) {
  const Parameter& parameter = signature_.parameters[index];
  std::byte* value = frame_.data() + parameter.value_offset();
  const auto refuse = [&](const std::string& path, const char* complaint) {
    fail(KP_ARGUMENT_ERROR, "{}: check cannot make a copy for {}{}, which {}", signature_.text(),
         parameter_label(signature_, index), path, complaint);
  };
  const kp_dtype dtype = parameter.type->dtype;
  if ((dtype == KP_UINT64 || dtype == KP_INT64) && exposed_buffer_at(load_as<uint64_t>(value)))
    refuse("", "is an integer with a buffer's address. Make it a pointer, or use KERNPORT_CHECK.");

  const Encoder& encoder = frame_.encoder();
  for (const auto& [offset, type, path] : address_slots(*parameter.type)) {
    std::byte* part = value + offset;
    const auto array = std::ranges::find(encoder.arrays(), part, &Encoder::Array::place);
    if (array != encoder.arrays().end()) {
      if (!array->buffer) continue;
      take(uncounted(array->buffer));
      patches_.push_back({part, 0, load_as<uint64_t>(part)});
    } else if (type->kind == Kind::stream) {
      patches_.push_back(
          {part, 0, reinterpret_cast<uint64_t>(cpu_.native()), Patch::Meaning::itself});
    } else if (!follow(part, *type, {part}) && !(signature_.host && type->is_text())) {
      refuse(path, "leads to no buffer, variable or texture. Adopt that memory as a buffer.");
    }
  }
}

void CheckMemory::follow_elements(const Buffer& buffer, const CheckBuild::Variable* variable) {
  const Type& type = buffer.type();
  // A variable whose type is not told is an array of bytes.
  const bool is_unknown = variable && type.dtype == KP_UINT8;
  if (!type.holds_addresses && !is_unknown) return;
  std::vector<std::byte> bytes(buffer.size);
  read_buffer(uncounted(&buffer), type, bytes);
  if (is_unknown) {
    follow(bytes.data(), {Kind::unknown, bytes.size()}, {nullptr, first_address(buffer)});
    return;
  }
  const auto slots = address_slots(type);
  const auto [begin, end] = buffer.storage->written_part(buffer);
  for (size_t element = begin - begin % type.size; element < end; element += type.size) {
    for (const auto& [offset, part, path] : slots) {
      const size_t at = element + offset;
      if (follow(&bytes[at], *part, {nullptr, first_address(buffer) + at})) continue;
      // A variable may start with the address of a function or a literal, which each build has.
      const uint64_t initial = variable ? load_as<uint64_t>(variable->own + at) : 0;
      patches_.push_back({nullptr, first_address(buffer) + at, initial, Patch::Meaning::itself});
      omitted_.insert(
          fmt::format("what a pointer in {} leads to, which is no buffer's, so its copy {}",
                      variable ? variable->name : "a buffer of " + type.name,
                      initial == 0 ? "is null" : "has the value that it starts with"));
    }
  }
}

bool CheckMemory::follow(const std::byte* bytes, const Type& type, Patch place) {
  if (type.kind == Kind::pointer || type.kind == Kind::texture || type.kind == Kind::surface) {
    place.value = load_as<uint64_t>(bytes);
    if (place.value == 0) return true;
    if (type.kind == Kind::pointer) {
      const SharedBuffer buffer = book().buffer_at(place.value);
      if (!buffer) return false;
      take(buffer);
    } else {
      const auto texture = book().texture_of(place.value);
      if (!texture) return false;
      copies_.add(texture);
      place.meaning = Patch::Meaning::texture;
    }
    patches_.push_back(place);
    return true;
  }
  for (size_t at = 0; at + address_size <= type.size; at += address_size) {
    const SharedBuffer buffer = exposed_buffer_at(load_as<uint64_t>(bytes + at));
    if (!buffer) continue;
    take(buffer);
    patches_.push_back({place.in_frame ? place.in_frame + at : nullptr, place.in_original + at,
                        load_as<uint64_t>(bytes + at)});
  }
  return true;
}

SharedBuffer CheckMemory::exposed_buffer_at(uint64_t word) {
  constexpr uint64_t lowest_address = 1U << 16U;
  SharedBuffer buffer = word < lowest_address ? nullptr : book().buffer_at(word);
  return buffer && buffer->storage->may_be_written_unseen() ? buffer : nullptr;
}

void CheckMemory::take(const SharedBuffer& buffer) {
  if (!taken_.insert(buffer.get()).second) return;
  copies_.add(buffer);
  const auto holds_it = [&](const auto& each) { return each.original->overlaps(*buffer); };
  if (std::ranges::none_of(variables_, holds_it)) unfollowed_.push_back(buffer);
}

const AddressBook& CheckMemory::book() {
  if (book_) return *book_;
  const Encoder& encoder = frame_.encoder();
  std::vector<std::shared_ptr<const Region>> known(encoder.host_memory().begin(),
                                                   encoder.host_memory().end());
  for (const Use& use : encoder.uses()) known.push_back(use.region);
  for (const auto& variable : variables_) known.push_back(variable.original);
  return book_.emplace(std::move(known));
}

}  // namespace kp
