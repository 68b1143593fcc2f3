#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <string_view>

/// The types and state spaces of PTX.
namespace kp::ptx {

// clang-format off
enum class Type : uint8_t {
  pred, b8, b16, b32, b64, b128, u8, u16, u32, u64, s8, s16, s32, s64,
  f16, f16x2, bf16, bf16x2, tf32, f32, f64
};
constexpr std::array<std::string_view, 21> type_names{
  "pred", "b8", "b16", "b32", "b64", "b128", "u8", "u16", "u32", "u64", "s8", "s16", "s32", "s64",
  "f16", "f16x2", "bf16", "bf16x2", "tf32", "f32", "f64"
};
// clang-format on

/// In bytes; 0 for a predicate.
constexpr uint32_t size_of(Type type) {
  constexpr std::array<uint8_t, type_names.size()> sizes{0, 1, 2, 4, 8, 16, 1, 2, 4, 8, 1,
                                                         2, 4, 8, 2, 4, 2,  4, 4, 4, 8};
  return sizes[static_cast<size_t>(type)];
}
constexpr bool is_unsigned(Type type) { return type >= Type::u8 && type <= Type::u64; }
constexpr bool is_signed(Type type) { return type >= Type::s8 && type <= Type::s64; }
constexpr bool is_float(Type type) { return type >= Type::f16; }

/// `name` has no dot.
constexpr std::optional<Type> type_named(std::string_view name) {
  for (size_t index = 0; index < type_names.size(); ++index) {
    if (type_names[index] == name) return static_cast<Type>(index);
  }
  return std::nullopt;
}

enum class Space : uint8_t { generic, global, constant, shared, local, param, reg };

/// Whether a variable there is one for the whole device, and outlasts a launch.
constexpr bool is_device_wide(Space space) {
  return space == Space::global || space == Space::constant;
}

}  // namespace kp::ptx
