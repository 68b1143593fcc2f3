#include "call/frame.hpp"

#include <algorithm>
#include <cstring>

#include "support/error.hpp"
#include "support/text.hpp"
#include "types/scalar.hpp"

namespace kp {
namespace {

constexpr std::array<std::string_view, 7> launch_options{
    "grid", "block", "threads", "shared", "stream", "cooperative", "cluster"};

std::string label(const Signature& signature, size_t index) {
  const std::string& name = signature.parameters[index].name;
  return fmt::format("argument {}{}", index + 1, name.empty() ? "" : " (" + name + ")");
}

[[noreturn]] void refuse_count(const Signature& signature, uint64_t count,
                               const std::string& more) {
  fail(KP_ARGUMENT_ERROR, "{}: takes {}, got {}{}", signature.text(),
       counted(signature.parameters.size(), "argument"), count, more);
}

size_t index_of(const Signature& signature, std::string_view name) {
  if (std::ranges::count(launch_options, name) > 0) {
    fail(KP_ARGUMENT_ERROR,
         "{}: the name {} is kept for a launch option. A parameter of that name goes by position.",
         signature.text(), name);
  }
  const auto found = std::ranges::find(signature.parameters, name, &Parameter::name);
  if (name.empty() || found == signature.parameters.end()) {
    fail(KP_ARGUMENT_ERROR, "{}: there is no parameter or launch option named \"{}\"",
         signature.text(), name);
  }
  return static_cast<size_t>(found - signature.parameters.begin());
}

/// The argument for each parameter.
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
  for (size_t index = 0; index < matched.size(); ++index) {
    if (matched[index]) continue;
    refuse_count(signature, arguments.size(), "; " + label(signature, index) + " is missing");
  }
  return matched;
}

}  // namespace

uint32_t packed_tag(const Type& type) {
  switch (type.kind) {
    case Kind::boolean: return KP_VALUE_BOOL;
    case Kind::real: return KP_VALUE_REAL;
    case Kind::pointer: return KP_VALUE_BUFFER;
    default: return type.dtype == KP_UINT64 ? KP_VALUE_UNSIGNED : KP_VALUE_INTEGER;
  }
}

Frame::Frame(const Signature& signature, const Device& device)
    : signature_(signature),
      device_(device),
      storage_(signature.frame_size / sizeof(uint64_t), boost::container::default_init) {}

void Frame::set_tagged(std::span<const kp_value> arguments) {
  if (arguments.size() == signature_.parameters.size() &&
      std::ranges::none_of(arguments, &kp_value::name)) {
    for (size_t index = 0; index < arguments.size(); ++index) set(index, arguments[index]);
    return;
  }
  const auto matched = match(signature_, arguments);
  for (size_t index = 0; index < matched.size(); ++index) set(index, *matched[index]);
}

void Frame::set_packed(const std::byte* slots, uint64_t count) {
  if (count != signature_.parameters.size()) refuse_count(signature_, count, "");
  for (size_t index = 0; index < count; ++index) {
    kp_value argument{};
    argument.tag = packed_tag(*signature_.parameters[index].type);
    std::memcpy(&argument.as, slots + index * sizeof argument.as, sizeof argument.as);
    set(index, argument);
  }
}

void Frame::set(size_t index, const kp_value& argument) {
  const Parameter& parameter = signature_.parameters[index];
  auto* out = static_cast<std::byte*>(value(parameter));
  if (parameter.type->kind == Kind::pointer) {
    set_pointer(index, argument, out);
  } else if (parameter.type->kind == Kind::stream) {
    set_stream(index, argument, out);
  } else if (!store_scalar(*parameter.type, argument, out)) {
    refuse(index, fmt::format("needs {}, got {}", describe_scalar(*parameter.type),
                              describe_value(argument)));
  }
}

void Frame::set_pointer(size_t index, const kp_value& argument, std::byte* out) {
  uint64_t address = 0;
  if (argument.tag == KP_VALUE_BUFFER) {
    const Type& pointer = *signature_.parameters[index].type;
    auto buffer = handles::find<Buffer>(argument.as.bits);
    if (!buffer || &buffer->device() != &device_ ||
        (&buffer->type() != pointer.element && pointer.element->kind != Kind::none)) {
      refuse_pointer(index, argument, buffer.get());
    }
    address = reinterpret_cast<uint64_t>(buffer->address());
    uses_.emplace_back(std::move(buffer), !pointer.read_only);
  } else if (argument.tag == KP_VALUE_ADDRESS ||
             (argument.tag == KP_VALUE_TEXT && signature_.host &&
              signature_.parameters[index].type->is_text())) {
    address = argument.as.bits;
  } else if (argument.tag != KP_VALUE_NULL) {
    refuse_pointer(index, argument, nullptr);
  }
  std::memcpy(out, &address, sizeof address);
}

void Frame::set_stream(size_t index, const kp_value& argument, std::byte* out) {
  const auto stream =
      argument.tag == KP_VALUE_STREAM ? handles::get<Stream>(argument.as.bits) : nullptr;
  if (!stream && argument.tag != KP_VALUE_NULL) {
    refuse(index, "needs a stream, or null for the default one, got " + describe_value(argument));
  }
  if (stream && &stream->device() != &device_) refuse(index, "is a stream on another device");
  void* native = (stream ? *stream : device_.default_stream()).native();
  std::memcpy(out, static_cast<void*>(&native), sizeof native);
}

void Frame::refuse_pointer(size_t index, const kp_value& argument, const Buffer* buffer) const {
  const Type& element = *signature_.parameters[index].type->element;
  if (!buffer) {
    const bool number = argument.tag == KP_VALUE_INTEGER || argument.tag == KP_VALUE_UNSIGNED;
    refuse(index, fmt::format("needs a buffer{}, got {}{}",
                              element.kind == Kind::none ? "" : " of " + element.name,
                              describe_value(argument),
                              number ? ". A raw address goes in a Pointer." : ""));
  }
  if (&buffer->device() != &device_) refuse(index, "is a buffer on another device");
  refuse(index, fmt::format("needs {0} elements, got {1}. Convert it, or create it as {0}.",
                            element.name, describe_value(argument)));
}

void Frame::refuse(size_t index, const std::string& complaint) const {
  fail(KP_ARGUMENT_ERROR, "{}: {} {}", signature_.text(), label(signature_, index), complaint);
}

}  // namespace kp
