#include "tuning/reference.hpp"

#include "launch/agreement.hpp"
#include "memory/host_copies.hpp"
#include "support/error.hpp"
#include "support/text.hpp"

namespace kp {
namespace {

void read_into(std::vector<std::byte>& bytes, const SharedBuffer& buffer) {
  bytes.resize(buffer->size);
  read_buffer(buffer, buffer->type(), bytes);
}

/// The parameter that has its value at that offset in a frame.
const Parameter& parameter_at(const Signature& signature, size_t offset) {
  return *std::ranges::find_if(signature.parameters, [offset](const Parameter& each) {
    return offset - each.value_offset() < each.size();
  });
}

/// Empty unless it is a number.
std::string number_text(const Type& type, const std::byte* element) {
  if (!type.is_number()) return "";
  const kp_value value = load_scalar(type, element);
  if (value.tag == KP_VALUE_REAL) return fmt::format("{:.9g}", value.as.real);
  return value.tag == KP_VALUE_UNSIGNED ? std::to_string(value.as.bits)
                                        : std::to_string(value.as.integer);
}

/// The elements of a buffer or a host array, which must fit `place`.
std::vector<std::byte> elements_for(const Buffer& place, const kp_value& array) {
  std::vector<std::byte> bytes;
  if (array.tag == KP_VALUE_BUFFER) {
    const auto buffer = handles::get<Buffer>(array.as.bits);
    require_shape("buffer", place.shape(), buffer->shape());
    place.require_length(buffer->length());
    bytes.resize(buffer->length() * place.type().size);
    read_buffer(buffer, place.type(), bytes);
    return bytes;
  }
  if (array.tag != KP_VALUE_ARRAY) fail(KP_ARGUMENT_ERROR, "it is no buffer or array");
  try {
    const Elements elements = HostArray(array.as.array).converted(place.type(), place.device());
    require_shape("buffer", place.shape(), elements.shape);
    place.require_length(elements.bytes.size() / place.type().size);
    return {elements.bytes.begin(), elements.bytes.end()};
  } catch (const Mismatch& mismatch) {
    fail(KP_ARGUMENT_ERROR, "{}", mismatch.text());
  }
}

}  // namespace

Reference::Reference(Call& call, const TrialMemory& memory, double tolerance)
    : kernel_(call.signature().name), tolerance_(tolerance) {
  std::map<const Buffer*, std::string> names;
  for (const Encoder::Array& array : call.frame().encoder().arrays()) {
    const Parameter& parameter =
        parameter_at(call.signature(), static_cast<size_t>(array.place - call.frame().data()));
    const bool is_pointer = parameter.type->kind == Kind::pointer;
    const std::string name = parameter.name.empty() ? "an argument" : parameter.name;
    names.try_emplace(array.buffer, is_pointer ? name : "a buffer in " + name);
    if (!is_pointer || parameter.type->read_only || parameter.name.empty()) continue;
    by_parameter_[name] = array.buffer ? memory.substitutes().at(array.buffer) : nullptr;
  }
  for (const auto& each : memory.scratch())
    outputs_.push_back({names[each.original.get()], each.copy});
  for (const auto& each : memory.variables()) {
    outputs_.push_back({each.name, each.original});
    variables_.insert(each.original);
  }
}

void Reference::take_result() {
  for (Output& output : outputs_) read_into(output.right, output.place);
  is_set_ = true;
}

void Reference::take_arrays(Arguments arrays) {
  if (arrays.empty()) fail(KP_ARGUMENT_ERROR, "{}: the reference gives no array", kernel_);
  std::vector<Output> expected;
  for (const kp_value& array : arrays) {
    if (Output output = expect(array); output.place) expected.push_back(std::move(output));
  }
  outputs_ = std::move(expected);
  is_set_ = true;
}

Reference::Output Reference::expect(const kp_value& array) const {
  const std::string name = array.name ? array.name : "";
  const auto found = by_parameter_.find(name);
  if (found == by_parameter_.end()) {
    Strings names;
    for (const auto& each : by_parameter_) names.push_back(each.first);
    fail(KP_ARGUMENT_ERROR, "{}: the reference names \"{}\", which is not an output. Those are: {}",
         kernel_, name, names.empty() ? "none" : join(names, ", "));
  }
  if (!found->second) return {};
  try {
    return {name, found->second, elements_for(*found->second, array)};
  } catch (const Error& error) {
    fail(error.status(), "{}: the reference for {}: {}", kernel_, name, error.what());
  }
}

std::optional<std::string> Reference::difference() {
  for (const auto& [name, place, right] : outputs_) {
    read_into(result_, place);
    const Type& type = place->type();
    const auto index = find_difference(type, right, result_, tolerance_);
    if (!index) continue;
    const size_t at = *index * type.size;
    const std::string own = number_text(type, &result_[at]);
    return fmt::format(
        "element {} of {} {}", *index, name,
        own.empty() ? "differs" : fmt::format("is {}, not {}", own, number_text(type, &right[at])));
  }
  return std::nullopt;
}

std::vector<SharedBuffer> Reference::outputs_to_clear() {
  std::vector<SharedBuffer> places;
  if (difference()) return places;
  for (const Output& output : outputs_) {
    // One of several integer buffers may be an input, with which zeros would never end a loop.
    if (!variables_.contains(output.place) &&
        (outputs_.size() == 1 || output.place->type().is_real()))
      places.push_back(output.place);
  }
  return places;
}

}  // namespace kp
