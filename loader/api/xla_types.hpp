#pragma once

#include <array>
#include <cstdint>
#include <string_view>

/// The layouts and numbers of XLA's foreign function interface, version 0.3, as far as they are
/// used. Its header comes only with jaxlib.
namespace kp::xla {

/// XLA's code for each kp_dtype.
inline constexpr std::array<int32_t, 18> dtypes{0, 1,  2,  3,  4,  5,  6,  7,  8,
                                                9, 11, 12, 10, 16, 15, 18, 20, 19};
enum : int32_t { scalar_attribute = 3, text_attribute = 4 };
enum : int32_t { invalid_argument = 3, internal = 13 };
enum : int32_t { metadata_extension = 1 };

struct Version {
  size_t struct_size = sizeof(Version);
  void* extension = nullptr;
  int32_t major = 0;
  int32_t minor = 3;
};

struct Metadata {
  size_t struct_size;
  Version version;
  uint32_t traits;
};

struct Extension {
  size_t struct_size;
  int32_t kind;
  Extension* next;
  Metadata* metadata;  ///< of a metadata_extension
};

struct NewError {
  size_t struct_size = sizeof(NewError);
  void* extension = nullptr;
  const char* message;
  int32_t code;
};

template <class T>
struct Query {
  size_t struct_size = sizeof(Query);
  void* extension = nullptr;
  void* context;
  T answer{};
};

/// Its functions return an error, or null.
struct Api {
  size_t struct_size;
  void* extension;
  Version version;
  const void* internal;
  void* (*new_error)(NewError*);
  std::array<void (*)(), 3> before_stream;
  void* (*stream)(Query<void*>*);
  std::array<void (*)(), 12> before_ordinal;
  void* (*device_ordinal)(Query<int32_t>*);
};

struct Buffer {
  size_t struct_size;
  void* extension;
  int32_t dtype;
  void* data;
  int64_t rank;
  int64_t* shape;
};

struct Buffers {
  size_t struct_size;
  void* extension;
  int64_t count;
  int32_t* kinds;
  Buffer** items;
};

struct Text {
  [[nodiscard]] std::string_view view() const { return {data, size}; }

  const char* data;
  size_t size;
};

struct Scalar {
  int32_t dtype;
  void* data;
};

struct Attributes {
  size_t struct_size;
  void* extension;
  int64_t count;
  int32_t* kinds;
  Text** names;
  void** items;
};

struct CallFrame {
  size_t struct_size;
  Extension* extension;
  const Api* api;
  void* context;
  int32_t stage;
  Buffers arguments;
  Buffers results;
  Attributes attributes;
};

}  // namespace kp::xla
