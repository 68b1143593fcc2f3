#include "types/scalar.hpp"

#include <fmt/format.h>

#include <bit>
#include <cmath>
#include <cstring>

#include "memory/buffer.hpp"
#include "support/handles.hpp"

namespace kp {
namespace {

static_assert(std::endian::native == std::endian::little, "integers are narrowed by their prefix");

uint64_t largest(const Type& type) {
  if (type.kind == Kind::boolean) return 1;
  return UINT64_MAX >> (64 - 8 * type.size + (type.kind == Kind::signed_integer ? 1 : 0));
}

int64_t smallest(const Type& type) {
  return type.kind == Kind::signed_integer ? -static_cast<int64_t>(largest(type)) - 1 : 0;
}

bool store_integer(const Type& type, const kp_value& value, std::byte* out) {
  const bool integer = value.tag == KP_VALUE_INTEGER || value.tag == KP_VALUE_UNSIGNED ||
                       (value.tag == KP_VALUE_BOOL && type.kind == Kind::boolean);
  if (!integer) return false;
  const bool negative = value.tag == KP_VALUE_INTEGER && value.as.integer < 0;
  if (negative ? value.as.integer < smallest(type) : value.as.bits > largest(type)) return false;
  std::memcpy(out, &value.as.bits, type.size);
  return true;
}

template <class Real>
bool store_real(const kp_value& value, std::byte* out) {
  Real real = 0;
  switch (value.tag) {
    case KP_VALUE_INTEGER: real = static_cast<Real>(value.as.integer); break;
    case KP_VALUE_UNSIGNED: real = static_cast<Real>(value.as.bits); break;
    case KP_VALUE_REAL:
    case KP_VALUE_WIDE_INTEGER: real = static_cast<Real>(value.as.real); break;
    default: return false;
  }
  const bool given_infinity = value.tag == KP_VALUE_REAL && std::isinf(value.as.real);
  if (std::isinf(real) && !given_infinity) return false;
  std::memcpy(out, &real, sizeof real);
  return true;
}

template <class T>
T load(const std::byte* in) {
  T value;
  std::memcpy(&value, in, sizeof value);
  return value;
}

}  // namespace

bool store_scalar(const Type& type, const kp_value& value, std::byte* out) {
  if (type.kind != Kind::real) return store_integer(type, value, out);
  return type.size == sizeof(float) ? store_real<float>(value, out)
                                    : store_real<double>(value, out);
}

kp_value load_scalar(const Type& type, const std::byte* in) {
  kp_value value{};
  if (type.kind == Kind::real) {
    value.tag = KP_VALUE_REAL;
    value.as.real = type.size == sizeof(float) ? load<float>(in) : load<double>(in);
    return value;
  }
  std::memcpy(&value.as.bits, in, type.size);
  value.tag = type.kind == Kind::boolean ? KP_VALUE_BOOL : KP_VALUE_UNSIGNED;
  if (type.kind == Kind::signed_integer) {
    value.tag = KP_VALUE_INTEGER;
    if (value.as.bits > largest(type)) value.as.bits |= ~largest(type);
  }
  return value;
}

std::string describe_scalar(const Type& type) {
  if (type.kind == Kind::boolean) return "a bool";
  if (type.kind == Kind::real) return fmt::format("a number in the range of {}", type.name);
  return fmt::format("an integer from {} to {} ({})", smallest(type), largest(type), type.name);
}

std::string describe_value(const kp_value& value) {
  switch (value.tag) {
    case KP_VALUE_NULL: return "null";
    case KP_VALUE_BOOL: return value.as.bits != 0 ? "true" : "false";
    case KP_VALUE_INTEGER: return fmt::to_string(value.as.integer);
    case KP_VALUE_UNSIGNED: return fmt::to_string(value.as.bits);
    case KP_VALUE_WIDE_INTEGER:
      if (std::isinf(value.as.real)) return "an integer of more than 308 digits";
      return fmt::format("an integer of about {:g}", value.as.real);
    case KP_VALUE_REAL: {
      const std::string text = fmt::to_string(value.as.real);
      return text.find_first_not_of("-0123456789") == std::string::npos ? text + ".0" : text;
    }
    case KP_VALUE_BUFFER:
      if (const auto buffer = handles::find<Buffer>(value.as.bits)) {
        const std::string& dtype = buffer->type().name;
        return fmt::format("{} {} buffer", dtype.starts_with('i') ? "an" : "a", dtype);
      }
      return handles::fault(HandleKind::buffer, value.as.bits);
    case KP_VALUE_ADDRESS: return fmt::format("the address {:#x}", value.as.bits);
    case KP_VALUE_TEXT:
      return fmt::format("the text \"{:.40}\"", value.as.text ? value.as.text : "");
    case KP_VALUE_STREAM: return "a stream";
    case KP_VALUE_OTHER: return value.as.text ? value.as.text : "a value of another type";
    default: return fmt::format("a value with the unknown tag {}", value.tag);
  }
}

}  // namespace kp
