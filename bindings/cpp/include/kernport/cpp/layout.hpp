#pragma once

#include <cstddef>
#include <kernport/cpp/buffer.hpp>
#include <string>
#include <type_traits>

/// States the fields of a struct, or the enumerators of an enum, outside any namespace:
///
///     KERNPORT_LAYOUT(Params, gain, bias);
///
/// A typed handle then needs the kernel's type to have those names, at the same offsets and with
/// the same types or values. A field of a type with no stated layout is checked by its size.
/// A header from `kernport stubs --lang cpp` states the layouts of all its types.
#define KERNPORT_LAYOUT(Type, ...)                               \
  template <>                                                    \
  struct kernport::detail::Layout<Type> {                        \
    template <class T = Type>                                    \
    static std::string members() {                               \
      std::string json;                                          \
      KERNPORT_DETAIL_SCAN(KERNPORT_DETAIL_MEMBERS(__VA_ARGS__)) \
      return json;                                               \
    }                                                            \
    static constexpr const char* name = #Type;                   \
  }

// The preprocessor has no loop. Each further scan of the text expands one more member.
#define KERNPORT_DETAIL_MEMBERS(member, ...)                            \
  if constexpr (std::is_enum_v<T>) {                                    \
    add_enumerator(json, #member, static_cast<int64_t>(T::member));     \
  } else {                                                              \
    add_field<decltype(T::member)>(json, #member, offsetof(T, member)); \
  }                                                                     \
  __VA_OPT__(KERNPORT_DETAIL_LATER KERNPORT_DETAIL_PARENTHESES(__VA_ARGS__))
#define KERNPORT_DETAIL_LATER() KERNPORT_DETAIL_MEMBERS
#define KERNPORT_DETAIL_PARENTHESES ()
#define KERNPORT_DETAIL_SCAN(...) KERNPORT_DETAIL_SCAN_64(KERNPORT_DETAIL_SCAN_64(__VA_ARGS__))
#define KERNPORT_DETAIL_SCAN_64(...) \
  KERNPORT_DETAIL_SCAN_16(           \
      KERNPORT_DETAIL_SCAN_16(KERNPORT_DETAIL_SCAN_16(KERNPORT_DETAIL_SCAN_16(__VA_ARGS__))))
#define KERNPORT_DETAIL_SCAN_16(...) \
  KERNPORT_DETAIL_SCAN_4(            \
      KERNPORT_DETAIL_SCAN_4(KERNPORT_DETAIL_SCAN_4(KERNPORT_DETAIL_SCAN_4(__VA_ARGS__))))
#define KERNPORT_DETAIL_SCAN_4(...) \
  KERNPORT_DETAIL_SCAN_1(           \
      KERNPORT_DETAIL_SCAN_1(KERNPORT_DETAIL_SCAN_1(KERNPORT_DETAIL_SCAN_1(__VA_ARGS__))))
#define KERNPORT_DETAIL_SCAN_1(...) __VA_ARGS__

namespace kernport::detail {

/// KERNPORT_LAYOUT gives it `name` and `members`. A header from `kernport stubs` gives it the
/// library's own `name` for the type, and the whole `json`.
template <class T>
struct Layout {};

template <class T>
concept HasLayout = requires { Layout<T>::name; };

template <class T>
concept HasGeneratedLayout = requires { Layout<T>::json; };

/// The type as JSON, for kp_dtype_define.
template <class Given>
std::string layout_json() {
  using T = std::remove_cv_t<Given>;
  const auto start = [](const std::string& kind, const std::string& name) {
    return R"({"kind":")" + kind + R"(","name":")" + name + R"(","size":)" +
           std::to_string(sizeof(T));
  };
  if constexpr (std::is_pointer_v<T>) {
    return layout_json<uint64_t>();
  } else if constexpr (Element<T>) {
    return get<const char*>(kp_dtype_describe, dtype_of<T>);
  } else if constexpr (std::is_array_v<T>) {
    return start("array", "") + R"(,"element":)" + layout_json<std::remove_extent_t<T>>() + "}";
  } else if constexpr (HasGeneratedLayout<T>) {
    return Layout<T>::json;
  } else if constexpr (!HasLayout<T>) {
    return start("opaque", "another type") + "}";
  } else if constexpr (std::is_enum_v<T>) {
    return start("enum", Layout<T>::name) + R"(,"element":)" +
           layout_json<std::underlying_type_t<T>>() + R"(,"members":[)" + Layout<T>::members() +
           "]}";
  } else {
    return start("struct", Layout<T>::name) + R"(,"members":[)" + Layout<T>::members() + "]}";
  }
}

inline void add_member(std::string& json, const std::string& name, const std::string& rest) {
  json += (json.empty() ? "" : ",") + (R"({"name":")" + name + R"(",)" + rest + "}");
}

inline void add_enumerator(std::string& json, const std::string& name, int64_t value) {
  add_member(json, name, R"("value":)" + std::to_string(value));
}

template <class Field>
void add_field(std::string& json, const std::string& name, size_t offset) {
  add_member(json, name,
             R"("offset":)" + std::to_string(offset) + R"(,"type":)" + layout_json<Field>());
}

}  // namespace kernport::detail
