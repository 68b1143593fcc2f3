#include "launch/frame.hpp"

#include <algorithm>

#include "device/waits.hpp"
#include "launch/exchange.hpp"
#include "support/error.hpp"
#include "support/text.hpp"

namespace kp {
namespace {

std::string label(const Signature& signature, size_t index) {
  const std::string& name = signature.parameters[index].name;
  return fmt::format("argument {}{}", index + 1, name.empty() ? "" : " (" + name + ")");
}

[[noreturn]] void refuse_count(const Signature& signature, uint64_t count,
                               const std::string& more) {
  fail(KP_ARGUMENT_ERROR, "{}: takes {}, got {}{}", signature.text(),
       counted(signature.parameters.size(), "argument"), count, more);
}

bool goes_by(const Parameter& parameter, const char* name) {
  return parameter.goes_by_name && is_name(name, parameter.name);
}

size_t index_of(const Signature& signature, const char* name) {
  if (const Parameter* found = parameter_named(signature, name))
    return static_cast<size_t>(found - signature.parameters.data());
  if (is_launch_option(name)) {
    fail(KP_ARGUMENT_ERROR,
         "{}: the name {} is kept for a launch option. A parameter of that name goes by position.",
         signature.text(), name);
  }
  fail(KP_ARGUMENT_ERROR, "{}: there is no parameter or launch option named \"{}\"",
       signature.text(), name);
}

/// The argument with the parameter's name, which is likely `own`; null if there is none.
[[gnu::hot, gnu::noinline]] const kp_value* find_named(const Parameter& parameter,
                                                       const kp_value& own,
                                                       std::span<const kp_value> arguments) {
  const auto has_it = [&, initial = parameter.name[0]](const kp_value& each) {
    return each.name && *each.name == initial && goes_by(parameter, each.name);
  };
  if (has_it(own)) return &own;
  for (const kp_value& each : arguments) {
    if (has_it(each)) return &each;
  }
  return nullptr;
}

/// The argument for each parameter; null if there is none.
PerArgument<const kp_value*> match(const Signature& signature,
                                   std::span<const kp_value> arguments) {
  PerArgument<const kp_value*> matched(signature.parameters.size(), nullptr);
  size_t position = 0;
  for (const kp_value& argument : arguments) {
    const size_t index = argument.name ? index_of(signature, argument.name) : position++;
    if (index >= matched.size()) refuse_count(signature, arguments.size(), "");
    if (matched[index]) {
      fail(KP_ARGUMENT_ERROR, "{}: {} is given twice", signature.text(), label(signature, index));
    }
    matched[index] = &argument;
  }
  return matched;
}

/// Such as ".at[1]", for the number or pointer that is `offset` bytes into a value.
std::string path_to(const Type& type, size_t offset) {
  if (type.kind == Kind::array) {
    const size_t size = type.element->size;
    return fmt::format("[{}]{}", offset / size, path_to(*type.element, offset % size));
  }
  for (const Member& member : type.members) {
    if (member.type && offset - member.value < member.type->size)
      return "." + member.name + path_to(*member.type, offset - member.value);
  }
  return "";
}

[[noreturn, gnu::cold, gnu::noinline]] void refuse_argument(const Signature& signature,
                                                            size_t index, const Type& type,
                                                            size_t offset, Mismatch& mismatch) {
  if (const Parameter& whole = signature.parameters[index]; &type != whole.type)
    mismatch.path = path_to(*whole.type, offset - whole.value_offset());
  fail(KP_ARGUMENT_ERROR, "{}: {} {}", signature.text(), label(signature, index), mismatch.text());
}

}  // namespace

const Parameter* parameter_named(const Signature& signature, const char* name) {
  const auto found = std::ranges::find_if(
      signature.parameters, [name](const Parameter& each) { return goes_by(each, name); });
  return found == signature.parameters.end() ? nullptr : &*found;
}

[[gnu::hot, gnu::flatten]] void Frame::set_tagged(std::span<const kp_value> arguments,
                                                  Stream* upload_stream) {
  const Parameter* parameter = signature_.parameters.data();
  if (rarely(arguments.size() != signature_.parameters.size()))
    return set_in_any_order(arguments, 0, upload_stream);
  // With one argument for each parameter, a name that is unknown or given twice leaves one without.
  bool has_names = false;
  for (const kp_value& own : arguments) {
    has_names |= own.name != nullptr;
    const kp_value* argument = rarely(has_names) ? find_named(*parameter, own, arguments) : &own;
    if (rarely(!argument) || rarely(is_host_array(*argument)))
      return set_in_any_order(arguments, static_cast<size_t>(&own - arguments.data()),
                              upload_stream);
    set(*parameter++, *argument);
  }
}

[[gnu::hot, gnu::noinline]] void Frame::set_in_any_order(std::span<const kp_value> arguments,
                                                         size_t done, Stream* upload_stream) {
  if (upload_stream && std::ranges::any_of(arguments, is_host_array)) {
    waits::before_blocking();
    if (!upload_stream->feeds_graph()) encoder_.take_host_arrays(Encoder::HostArrays::all);
  }
  const auto matched = match(signature_, arguments);
  for (size_t index = done; index < matched.size(); ++index) {
    if (matched[index] || set_default(index)) continue;
    refuse_count(signature_, arguments.size(), "; " + label(signature_, index) + " is missing");
  }
  for (size_t index = done; index < matched.size(); ++index) {
    if (matched[index]) set(signature_.parameters[index], *matched[index]);
  }
}

bool Frame::set_default(size_t index) {
  const Parameter& parameter = signature_.parameters[index];
  const Type& type = *parameter.type;
  std::string bytes(type.size, '\0');
  const kp_default give = signature_.default_for(encoder_.device().kind());
  if (!give || give(static_cast<uint32_t>(index), bytes.data()) == 0) return false;
  has_defaults_ = true;
  std::memcpy(data() + parameter.value_offset(), bytes.data(), type.size);
  // The encoder must learn of what may lead to memory, and gives a null stream its meaning.
  kp_value value{KP_VALUE_OBJECT, static_cast<uint32_t>(type.size), {.text = bytes.data()}};
  if (!parameter.by_address) {
    if (!type.holds_addresses) return true;
    value = {KP_VALUE_ADDRESS};
    std::memcpy(&value.as, bytes.data(), sizeof value.as);
    const bool may_be_null = type.kind == Kind::pointer || type.kind == Kind::stream;
    if (may_be_null && value.as.bits == 0) value.tag = KP_VALUE_NULL;
    if (type.kind == Kind::stream && value.tag != KP_VALUE_NULL) return true;
  }
  set(parameter, value);
  return true;
}

[[gnu::hot, gnu::noinline]] void Frame::set_packed(const std::byte* slots, uint64_t count,
                                                   Exchange* arrays) {
  if (!signature_.is_packed)
    fail(KP_ARGUMENT_ERROR, "{} takes tagged values only", signature_.text());
  if (count != signature_.slots.size()) {
    fail(KP_ARGUMENT_ERROR, "{}: takes {}, got {}", signature_.text(),
         counted(signature_.slots.size(), "slot"), count);
  }
  for (size_t index = 0; index < count; ++index) {
    const Slot& slot = signature_.slots[index];
    kp_value value{slot.tag};
    std::memcpy(&value.as, slots + index * sizeof value.as, sizeof value.as);
    if (arrays && slot.tag == KP_VALUE_BUFFER) value = arrays->decode(value);
    store(signature_.parameters[slot.parameter], *slot.type, value, slot.offset);
  }
}

void Frame::set_from(const Frame& other) {
  const std::byte* theirs = other.data_;
  for (const Parameter& parameter : signature_.parameters) {
    std::memcpy(data() + parameter.value_offset(), theirs + parameter.value_offset(),
                parameter.type->size);
  }
  encoder_.take_uses(other.encoder_, data(), theirs);
}

[[gnu::always_inline]] inline void Frame::set(const Parameter& parameter,
                                              const kp_value& argument) {
  store(parameter, *parameter.type, argument, parameter.value_offset());
}

[[gnu::always_inline]] inline void Frame::store(const Parameter& parameter, const Type& type,
                                                const kp_value& value, size_t offset) {
  try {
    encoder_.store(type, value, data() + offset);
  } catch (Mismatch& mismatch) {
    refuse_argument(signature_, static_cast<size_t>(&parameter - signature_.parameters.data()),
                    type, offset, mismatch);
  }
}

}  // namespace kp
