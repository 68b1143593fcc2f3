#pragma once

#include <kernport/kernport.h>
#include <kernport/kernport_module.h>

#include <cstddef>
#include <cstdint>
#include <string>
#include <string_view>

namespace kp {

enum class Kind : uint8_t {
  none = KP_TYPE_VOID,
  boolean = KP_TYPE_BOOL,
  signed_integer = KP_TYPE_SIGNED,
  unsigned_integer = KP_TYPE_UNSIGNED,
  real = KP_TYPE_FLOAT,
  pointer = KP_TYPE_POINTER,
  stream = KP_TYPE_STREAM,
};

/// A parameter's or an element's type. There is one object for each distinct type, which outlives
/// every library, so types are compared by address.
struct Type {
  Kind kind = Kind::none;
  size_t size = 0;
  std::string name;  ///< such as "float32" or "const float32*"
  const Type* element = nullptr;
  bool read_only = false;
  kp_dtype dtype = KP_BYTES;

  /// Whether it is `const char*`, which a host function takes and gives as text.
  [[nodiscard]] bool is_text() const {
    return kind == Kind::pointer && read_only && element->dtype == KP_INT8;
  }
};

/// Each fails with an ArgumentError if there is none.
const Type& type_of_dtype(kp_dtype dtype);
const Type& type_named(std::string_view name);

/// The type that a library describes. Fails with a LibraryError if it makes no sense.
const Type& import_type(const kp_type& description);

}  // namespace kp
