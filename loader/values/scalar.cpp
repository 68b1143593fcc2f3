#include "values/scalar.hpp"

#include <cuda_bf16.h>
#include <cuda_fp16.h>
#include <cuda_fp8.h>
#include <fmt/format.h>

#include <bit>
#include <cmath>
#include <cstring>

#include "device/handles.hpp"
#include "memory/buffer.hpp"
#include "support/error.hpp"
#include "support/text.hpp"
#include "values/host_array.hpp"

namespace kp {
namespace {

static_assert(std::endian::native == std::endian::little, "integers are narrowed by their prefix");

uint64_t largest(const Type& type) {
  if (type.kind == Kind::boolean) return 1;
  return UINT64_MAX >> (64 - 8 * type.size + (type.kind == Kind::unsigned_integer ? 0 : 1));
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

/// The nearest value. One that is out of range becomes an infinity, or NaN in a type with none.
template <class Real>
Real round_to(double wide) {
  if constexpr (sizeof(Real) == 1) {
    // Reading gives no NaN's payload back, so none is stored.
    if (std::isnan(wide)) wide = std::copysign(std::nan(""), wide);
    Real real;  // whose own conversions saturate
    real.__x = __nv_cvt_double_to_fp8(wide, __NV_NOSAT,
                                      std::is_same_v<Real, __nv_fp8_e4m3> ? __NV_E4M3 : __NV_E5M2);
    return real;
  } else {
    return static_cast<Real>(wide);
  }
}

template <class Real>
bool store_real(const kp_value& value, std::byte* out) {
  double wide = value.as.real;
  if (value.tag == KP_VALUE_INTEGER) {
    wide = static_cast<double>(value.as.integer);
  } else if (value.tag == KP_VALUE_UNSIGNED) {
    wide = static_cast<double>(value.as.bits);
  } else if (value.tag != KP_VALUE_REAL && value.tag != KP_VALUE_WIDE_INTEGER) {
    return false;
  }
  const Real real = round_to<Real>(wide);
  const auto stored = static_cast<std::conditional_t<sizeof real <= 2, float, double>>(real);
  if (!std::isfinite(stored) && !std::isnan(wide) && (value.tag != KP_VALUE_REAL || stored != wide))
    return false;
  std::memcpy(out, static_cast<const void*>(&real), sizeof real);
  return true;
}

/// CUDA's own conversion drops the sign of a NaN.
template <class Real>
float load_float8(const std::byte* in) {
  return std::copysign(static_cast<float>(load_as<Real>(in)),
                       load_as<int8_t>(in) < 0 ? -1.0F : 1.0F);
}

}  // namespace

[[gnu::hot]] bool store_scalar(const Type& type, const kp_value& value, std::byte* out) {
  switch (type.dtype) {
    case KP_FLOAT32: return store_real<float>(value, out);
    case KP_FLOAT64: return store_real<double>(value, out);
    case KP_FLOAT16: return store_real<__half>(value, out);
    case KP_BFLOAT16: return store_real<__nv_bfloat16>(value, out);
    case KP_FLOAT8_E4M3FN: return store_real<__nv_fp8_e4m3>(value, out);
    case KP_FLOAT8_E5M2: return store_real<__nv_fp8_e5m2>(value, out);
    default: return store_integer(type, value, out);
  }
}

kp_value load_scalar(const Type& type, const std::byte* in) {
  const auto real = [](double x) { return kp_value{KP_VALUE_REAL, 0, {.real = x}}; };
  if (type.dtype == KP_FLOAT32) return real(load_as<float>(in));
  if (type.dtype == KP_FLOAT64) return real(load_as<double>(in));
  if (type.dtype == KP_FLOAT16) return real(static_cast<float>(load_as<__half>(in)));
  if (type.dtype == KP_BFLOAT16) return real(static_cast<float>(load_as<__nv_bfloat16>(in)));
  if (type.dtype == KP_FLOAT8_E4M3FN) return real(load_float8<__nv_fp8_e4m3>(in));
  if (type.dtype == KP_FLOAT8_E5M2) return real(load_float8<__nv_fp8_e5m2>(in));
  kp_value value{};
  std::memcpy(&value.as.bits, in, type.size);
  value.tag = type.kind == Kind::boolean ? KP_VALUE_BOOL : KP_VALUE_UNSIGNED;
  if (type.kind == Kind::signed_integer) {
    value.tag = KP_VALUE_INTEGER;
    if (value.as.bits > largest(type)) value.as.bits |= ~largest(type);
  } else if (type.kind == Kind::integer && value.as.bits > largest(type)) {
    fail(KP_ARGUMENT_ERROR,
         "the code image does not tell whether the {} {:#x} is signed. Declare it with the "
         "signatures option, or view it as a dtype.",
         type.name, value.as.bits);
  }
  return value;
}

std::string describe_scalar(const Type& type) {
  if (type.kind == Kind::boolean) return "a bool";
  if (type.is_real()) return fmt::format("a number in the range of {}", type.name);
  return fmt::format("an integer from {} to {} ({})", smallest(type), largest(type), type.name);
}

std::string with_article(const std::string& dtype) {
  return (dtype.starts_with('i') ? "an " : "a ") + dtype;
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
    case KP_VALUE_HOST:
      if (const auto buffer = handles::find<Buffer>(value.as.bits)) {
        return with_article(buffer->type().name) +
               (value.tag == KP_VALUE_HOST ? " Host array" : " buffer");
      }
      return handles::fault(HandleKind::buffer, value.as.bits);
    case KP_VALUE_ARRAY:
    case KP_VALUE_ARRAY_ON_HOST: {
      const HostArray array(value.as.array);
      if (array.is_untyped()) return array.description();
      return with_article(array.type()->name) +
             (value.tag == KP_VALUE_ARRAY ? " array" : " Host array");
    }
    case KP_VALUE_ADDRESS: return fmt::format("the address {:#x}", value.as.bits);
    case KP_VALUE_TEXT:
      return fmt::format("the text \"{:.40}\"", value.as.text ? value.as.text : "");
    case KP_VALUE_TENSOR: return "a borrowed tensor";
    case KP_VALUE_STREAM: return "a stream";
    case KP_VALUE_TEXTURE:
      return handles::find(HandleKind::texture, value.as.bits)
                 ? "a texture"
                 : handles::fault(HandleKind::texture, value.as.bits);
    case KP_VALUE_LIST: return "a sequence of " + counted(value.count, "item");
    case KP_VALUE_RECORD: return "a record of " + counted(value.count, "field");
    case KP_VALUE_COMPLEX: return "a complex number";
    case KP_VALUE_OBJECT:
    case KP_VALUE_BYTES: return counted(value.count, "byte");
    case KP_VALUE_OTHER: return value.as.text ? value.as.text : "a value of another type";
    default: return fmt::format("a value with the unknown tag {}", value.tag);
  }
}

}  // namespace kp
