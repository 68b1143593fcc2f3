#pragma once

#include <kernport/kernport_operators.h>
#include <kernport/kernport_tuning.h>

#include <algorithm>
#include <cstddef>
#include <cstring>

#include "support/error.hpp"

/// The structs of kernport.h that begin with struct_size, and may grow.
namespace kp {

/// The size that the struct had in the first release with it, and so the least that a caller gives.
/// A struct with no line here cannot be read, so none grows without one.
template <class T>
constexpr size_t first_size = T::has_no_first_size;
template <>
inline constexpr size_t first_size<kp_memory_usage> = 64;
template <>
inline constexpr size_t first_size<kp_foreign_memory> = 80;
template <>
inline constexpr size_t first_size<kp_texture_options> = 48;
template <>
inline constexpr size_t first_size<kp_launch_options> = 160;
template <>
inline constexpr size_t first_size<kp_array_source> = 32;
template <>
inline constexpr size_t first_size<kp_tuning> = 32;
template <>
inline constexpr size_t first_size<kp_host_array> = 88;
template <>
inline constexpr size_t first_size<kp_search_space> = 88;
template <>
inline constexpr size_t first_size<kp_search_progress> = 56;
template <>
inline constexpr size_t first_size<kp_torch_operator> = 48;

/// How many bytes of the caller's struct this release knows.
template <class T>
size_t known_size(const void* given, const char* name) {
  constexpr uint64_t most = 4096;
  if (!given) fail(KP_ARGUMENT_ERROR, "the {} is a null pointer", name);
  uint64_t claimed = 0;
  std::memcpy(&claimed, given, sizeof claimed);
  if (claimed < first_size<T> || claimed > most || claimed % alignof(T) != 0)
    fail(KP_ARGUMENT_ERROR, "struct_size is {}. Set it to sizeof({}).", claimed, name);
  return std::min<size_t>(claimed, sizeof(T));
}

/// A copy, in which the fields that the caller's header lacks are zero. Fails if the caller's
/// header is a later one, and one of its further fields is set.
template <class T>
T read_struct(const void* given, const char* name) {
  uint64_t claimed = 0;
  if (given) std::memcpy(&claimed, given, sizeof claimed);
  T copy;
  if (given && claimed == sizeof(T)) [[likely]] {
    std::memcpy(&copy, given, sizeof copy);
  } else {
    const size_t known = known_size<T>(given, name);
    const auto* bytes = static_cast<const char*>(given);
    if (std::any_of(bytes + known, bytes + claimed, [](char byte) { return byte != 0; }))
      fail(KP_ARGUMENT_ERROR, "the {} sets an option that Kernport {} lacks", name,
           KERNPORT_VERSION);
    copy = {};
    std::copy_n(bytes, known, reinterpret_cast<char*>(&copy));
  }
  return copy;
}

inline kp_launch_options read_options(const void* given) {
  return read_struct<kp_launch_options>(given, "kp_launch_options");
}

/// Fills the fields that the caller's header has, and leaves its struct_size.
template <class T>
void write_struct(T* out, T value, const char* name) {
  const size_t known = known_size<T>(out, name);
  value.struct_size = out->struct_size;
  std::memcpy(out, &value, known);
}

}  // namespace kp
