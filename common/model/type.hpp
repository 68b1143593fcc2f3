#pragma once

#include <kernport/kernport.h>
#include <kernport/kernport_module.h>

#include <cstddef>
#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

namespace kp {

enum class Kind : uint8_t {
  none = KP_TYPE_VOID,
  boolean = KP_TYPE_BOOL,
  signed_integer = KP_TYPE_SIGNED,
  unsigned_integer = KP_TYPE_UNSIGNED,
  real = KP_TYPE_FLOAT,
  pointer = KP_TYPE_POINTER,
  stream = KP_TYPE_STREAM,
  bfloat = KP_TYPE_BFLOAT,
  complex = KP_TYPE_COMPLEX,
  enumeration = KP_TYPE_ENUM,
  array = KP_TYPE_ARRAY,
  record = KP_TYPE_STRUCT,
  opaque = KP_TYPE_OPAQUE,
  named = KP_TYPE_NAMED,
  texture = KP_TYPE_TEXTURE,
  surface = KP_TYPE_SURFACE,
  // These two stand for what a code image does not tell.
  integer,  ///< of either sign, or a bool; with 8 bytes, it may also be a pointer
  unknown,  ///< anything of its size
  // A library describes each of these two as a struct, which make_type knows by its name.
  float8_e4m3,
  float8_e5m2,
};

struct Type;

/// A field and its offset, or an enumerator and its value.
struct Member {
  std::string name;
  const Type* type;
  uint64_t value;
};

/// A parameter's or an element's type. There is one object for each distinct type, which outlives
/// every library, so types are compared by address.
struct Type {
  Kind kind = Kind::none;
  size_t size = 0;
  std::string name;  ///< such as "float32", "const float32*" or "Body"
  const Type* element = nullptr;
  bool read_only = false;
  std::vector<Member> members;
  kp_dtype dtype = KP_BYTES;
  size_t alignment = 1;             ///< of a pointer: that of what it points to
  bool holds_addresses = false;     ///< whether a value may lead a kernel to other memory
  size_t depth = 0;                 ///< of the types in it
  size_t parts = 0;                 ///< its element and members, and theirs in turn
  const char* cuda_name = nullptr;  ///< of a number that is a struct in CUDA's headers

  [[nodiscard]] bool has_values() const {
    return kind != Kind::none && kind != Kind::named && kind != Kind::stream;
  }
  /// Whether it is `const char*`, which a host function takes and gives as text.
  [[nodiscard]] bool is_text() const {
    return kind == Kind::pointer && read_only && element->dtype == KP_INT8;
  }
  [[nodiscard]] bool is_unknown() const { return kind == Kind::integer || kind == Kind::unknown; }
  [[nodiscard]] bool is_float8() const {
    return kind == Kind::float8_e4m3 || kind == Kind::float8_e5m2;
  }
  [[nodiscard]] bool is_real() const {
    return kind == Kind::real || kind == Kind::bfloat || is_float8();
  }
  [[nodiscard]] bool is_number() const {
    return is_real() || kind == Kind::boolean || kind == Kind::signed_integer ||
           kind == Kind::unsigned_integer;
  }
  /// Of an array, a vector or a complex number.
  [[nodiscard]] size_t count() const { return size / element->size; }
};

inline constexpr kp_dtype last_built_in = KP_FLOAT8_E5M2;
/// The one field of CUDA's struct for an 8-bit float, through which a host may give its bits.
inline constexpr const char* float8_field = "__x";

/// Each fails with an ArgumentError if there is none.
const Type& type_of_dtype(kp_dtype dtype);
const Type& type_named(std::string_view name);

/// The one object for a type. Fails with a LibraryError if it makes no sense, or is past a limit.
const Type& make_type(Type type);

}  // namespace kp
