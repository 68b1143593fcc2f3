#pragma once

#include "values/host_array.hpp"

/// Buffers that are filled from host arrays. What does not fit is an ArgumentError.
namespace kp {

/// The shape of a buffer of that type that would hold the array.
std::vector<int64_t> shape_for(const HostArray& array, const Type& type);

/// Replaces all the buffer's elements, or none.
void fill_from(const SharedBuffer& buffer, const HostArray& array);
/// The same, from packed elements of the type `given`; and from one value for each element.
void fill_from(const SharedBuffer& buffer, const Type& given, std::span<const std::byte> data);
void fill_from(const SharedBuffer& buffer, std::span<const kp_value> values);

/// Queues the setting of every element.
void fill_buffer(const SharedBuffer& buffer, const kp_value& value);

}  // namespace kp
