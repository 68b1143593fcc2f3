#pragma once

#include <kernport/cpp/kernel.hpp>
#include <kernport/cpp/layout.hpp>
#include <string_view>

namespace kernport {
namespace detail {

template <class T>
const char* name_of() {
  static const std::string name = [](std::string_view text) {
    text.remove_prefix(text.find("T = ") + 4);
    return std::string(text.substr(0, text.size() - 1));
  }(__PRETTY_FUNCTION__);
  return name.c_str();
}

template <HasGeneratedLayout T>
const char* name_of() {
  return Layout<T>::name;
}

template <class T>
kp_expected expected() {
  kp_expected type{};
  if constexpr (std::is_pointer_v<T>) {
    using Target = std::remove_pointer_t<T>;
    type = expected<std::remove_cv_t<Target>>();
    if (type.pointers++ == 0 && std::is_const_v<Target>) type.flags |= KP_EXPECT_CONST;
  } else if constexpr (Element<T>) {
    type.dtype = dtype_of<T>;
  } else if constexpr (std::is_same_v<T, Texture>) {
    type.flags = KP_EXPECT_TEXTURE;
  } else if constexpr (!std::is_void_v<T>) {
    static_assert(std::is_trivially_copyable_v<T>, "a kernel cannot take this type");
    type.size = sizeof(T);
    type.name = name_of<T>();
    if constexpr (HasLayout<T> || std::is_array_v<T>) {
      type.flags = KP_EXPECT_LAYOUT;
      type.dtype = get<kp_dtype>(kp_dtype_define, layout_json<T>().c_str());
    }
  }
  return type;
}

template <class Given, class Target>
concept BufferOf =
    std::same_as<Given, AnyBuffer> || (std::derived_from<Given, AnyBuffer> &&
                                       (!Element<Target> || std::same_as<Given, Buffer<Target>>));

/// What a typed handle takes for a parameter of type T: a struct, a vector or an enum as it is.
template <class T>
struct Argument : kp_value {
  Argument(const T& object) noexcept : kp_value(bytes(std::as_bytes(std::span(&object, 1)))) {
    tag = KP_VALUE_OBJECT;
  }
};

/// Any number for a real, and any integer for an integer. The loader checks the range.
template <Element T>
struct Argument<T> : kp_value {
  template <Element Given>
    requires(std::is_floating_point_v<T> || std::is_integral_v<Given>)
  Argument(Given given) noexcept : kp_value(number(given)) {}
};

template <class T>
struct Argument<T*> : kp_value {
  template <class Given>
    requires(BufferOf<Given, std::remove_cv_t<T>> || std::same_as<Given, Pointer> ||
             std::is_null_pointer_v<Given>)
  Argument(const Given& given) noexcept : kp_value(Value(given)) {}
};

template <>
struct Argument<Texture> : kp_value {
  Argument(const Texture& texture) noexcept : kp_value(Value(texture)) {}
};

}  // namespace detail

template <class Signature>
class TypedKernel;

/// A kernel that has been checked against a C++ function type, so that the compiler checks each
/// call. While it lasts, a reload that would change the kernel's types fails.
///
/// A struct, a vector or an enum must have the kernel's name for it, and its size; and its fields,
/// if KERNPORT_LAYOUT or a generated header states them. Texture stands for cudaTextureObject_t and
/// cudaSurfaceObject_t.
template <class... Parameters>
class TypedKernel<void(Parameters...)> {
 public:
  /// Throws an ArgumentError that gives both signatures, unless one overload has just this one.
  explicit TypedKernel(const Kernel& kernel) : kernel_(expect(kernel)) {}

  void operator()(const LaunchOptions& options, detail::Argument<Parameters>... arguments) const {
    kernel_.launch(options, std::array<kp_value, sizeof...(Parameters)>{arguments...});
  }

  [[nodiscard]] BoundLaunch bind(const LaunchOptions& options,
                                 detail::Argument<Parameters>... arguments) const {
    return kernel_.bind_with(options, std::array<kp_value, sizeof...(Parameters)>{arguments...});
  }

  /// As Kernel::check.
  std::string check(const LaunchOptions& options, detail::Argument<Parameters>... arguments) const {
    return kernel_.check_with(options, std::array<kp_value, sizeof...(Parameters)>{arguments...});
  }

  /// For its signature, attributes and tuning.
  [[nodiscard]] const Kernel& untyped() const& noexcept { return kernel_; }
  [[nodiscard]] Kernel untyped() && noexcept { return std::move(kernel_); }

 private:
  static kp_kernel expect(const Kernel& kernel) {
    const std::array<kp_expected, sizeof...(Parameters)> types{detail::expected<Parameters>()...};
    return detail::get<kp_kernel>(kp_kernel_expect, kernel.handle(), types.data(), types.size());
  }

  Kernel kernel_;
};

}  // namespace kernport
