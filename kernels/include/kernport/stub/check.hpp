// Has the compiler confirm that a generated stub, and so the library's description, matches the
// kernel's real type. C++11, because the user's flags choose the standard. It needs none of CUDA's
// headers, whose names a plain C++ source may use for itself.
#pragma once

#include <kernport/kernport_module.h>
#include <stdint.h>
#include <string.h>

#include <type_traits>

extern "C" int kernport_start_cpu(const kp_launch* launch);  // see cpu_start.h

// Some sources define `float` or `double` as a macro.
using kernport_float32 = float;
using kernport_float64 = double;
using kernport_stream = struct CUstream_st*;

/// What a pointer points to, if that is no plain number. A size of 0 is not known.
template <size_t Size>
struct kernport_object {
  char bytes[Size ? Size : 1];
};
/// An argument that arrives by address.
template <size_t Size>
struct kernport_value;

namespace kernport_stub {

template <bool Value>
using Truth = std::integral_constant<bool, Value>;

template <class T>
using Plain = typename std::remove_cv<T>::type;

template <class T, bool = std::is_enum<T>::value>
struct Number {
  using type = T;
};
template <class T>
struct Number<T, true> : std::underlying_type<T> {};

/// Numbers are alike if they have one representation, as long and long long do.
template <class Wire, class Declared>
struct Alike
    : Truth<std::is_arithmetic<Declared>::value && sizeof(Wire) == sizeof(Declared) &&
            std::is_floating_point<Wire>::value == std::is_floating_point<Declared>::value &&
            std::is_signed<Wire>::value == std::is_signed<Declared>::value &&
            std::is_same<Wire, bool>::value == std::is_same<Declared, bool>::value> {};

template <class Wire, class Declared>
struct Describes : Alike<Wire, typename Number<Declared>::type> {};

template <size_t Size, class Declared>
struct Describes<kernport_object<Size>, Declared> : Truth<sizeof(Declared) == Size> {};

template <class Declared>
struct Describes<kernport_object<0>, Declared> : Truth<true> {};

template <class Declared>
struct Describes<void, Declared> : std::is_void<Declared> {};

template <class Wire, class Declared>
struct Describes<Wire*, Declared*>
    : Truth<std::is_const<Wire>::value == std::is_const<Declared>::value &&
            Describes<Plain<Wire>, Plain<Declared>>::value> {};

template <class Wire, class Declared>
struct Describes<Wire*, Declared* __restrict__> : Describes<Wire*, Declared*> {};

template <>
struct Describes<kernport_stream, kernport_stream> : Truth<true> {};

/// Check vouches for both casts.
template <class Declared, class Wire>
Declared from_wire(Wire value) {
  return (Declared)value;
}
template <class Declared, size_t Size>
Declared from_wire(const kernport_value<Size>* value) {
  alignas(Declared) unsigned char bytes[Size];
  memcpy(bytes, value, Size);
  return *reinterpret_cast<Declared*>(bytes);
}

template <class Wire>
struct Meant {
  using type = Wire;
};
template <size_t Size>
struct Meant<const kernport_value<Size>*> {
  using type = kernport_object<Size>;
};

template <class Function, class... Wire>
struct Check;

template <class... Declared, class... Wire>
struct Check<void (*)(Declared...), Wire...> {
  template <bool...>
  struct List {};
  static_assert(std::is_same<List<Describes<typename Meant<Wire>::type, Declared>::value...>,
                             List<(sizeof(Wire) > 0)...>>::value,
                "its debug information does not match its type");
};

/// A function's type, less its result and its noexcept.
template <class Result, class... Parameters>
auto parameters_of(Result (*)(Parameters...)) -> void (*)(Parameters...);

}  // namespace kernport_stub

template <class Function, class Other>
using kernport_same_parameters =
    std::is_same<decltype(kernport_stub::parameters_of(Function())), Other>;

/// Takes a default argument as the function's parameter with this index would, and stores it.
template <int Index, class Function>
struct kernport_default;
template <int Index, class First, class... Rest>
struct kernport_default<Index, void (*)(First, Rest...)>
    : kernport_default<Index - 1, void (*)(Rest...)> {};
template <class First, class... Rest>
struct kernport_default<0, void (*)(First, Rest...)> {
  static int32_t give(void* out, First value) {
    memcpy(out, static_cast<const void*>(&value), sizeof value);
    return 1;
  }
};
