#include "backends/cpu/runtime/copy.hpp"

#include "backends/cpu/runtime/array.hpp"
#include "backends/cpu/runtime/code.hpp"
#include "backends/cpu/runtime/memory.hpp"

namespace kp::runtime {
namespace {

/// Where the rows of a box of bytes are.
struct Rows {
  [[nodiscard]] std::byte* at(size_t y, size_t z) const { return first + y * pitch + z * slice; }

  std::byte* first = nullptr;
  size_t pitch = 0;
  size_t slice = 0;
  std::shared_ptr<const void> owner;
};

bool is_empty(const cudaExtent& box) { return box.width == 0 || box.height == 0 || box.depth == 0; }

/// From the first byte of a box to its last.
size_t span_of(const cudaExtent& box, size_t pitch, size_t slice) {
  return sum(sum(product(box.depth - 1, slice), product(box.height - 1, pitch)), box.width);
}

Rows rows_in(const Array& array, const cudaPos& corner, const cudaExtent& box) {
  const engine::Image::Level& level = array.level();
  const size_t x = product(corner.x, texel_size(array.image));
  require(sum(x, box.width) <= level.row_bytes && sum(corner.y, box.height) <= level.size[1] &&
          sum(corner.z, box.depth) <= level.size[2]);
  Rows rows{level.texels + x, level.row_bytes, level.row_bytes * level.size[1], array.image.owner};
  rows.first = rows.at(corner.y, corner.z);
  return rows;
}

Rows rows_in(const cudaPitchedPtr& memory, const cudaPos& corner, const cudaExtent& box,
             bool writes, bool on_device) {
  const bool has_rows = box.height > 1 || box.depth > 1;
  require(
      (!has_rows || box.width <= memory.pitch) && (box.depth == 1 || box.height <= memory.ysize),
      cudaErrorInvalidPitchValue);
  require(memory.pitch == 0 || sum(corner.x, box.width) <= memory.pitch);
  require(box.depth == 1 || sum(corner.y, box.height) <= memory.ysize);
  const size_t slice = product(memory.pitch, memory.ysize);
  const size_t offset =
      sum(sum(product(corner.z, slice), product(corner.y, memory.pitch)), corner.x);
  require_range(memory.ptr, sum(offset, span_of(box, memory.pitch, slice)), writes, on_device);
  return {static_cast<std::byte*>(memory.ptr) + offset, memory.pitch, slice};
}

/// Whether one side of a copy must be the device's memory.
bool is_device_side(cudaMemcpyKind kind, cudaMemcpyKind with_host, const void* address) {
  if (kind == cudaMemcpyDefault) return memory_type_of(address) == cudaMemoryTypeDevice;
  return kind == with_host || kind == cudaMemcpyDeviceToDevice;
}

void require_direction(cudaMemcpyKind kind, cudaMemcpyKind with_host) {
  require(kind == with_host || kind == cudaMemcpyDeviceToDevice || kind == cudaMemcpyDefault,
          cudaErrorInvalidMemcpyDirection);
}

struct CheckedCopy {
  explicit CheckedCopy(const cudaMemcpy3DParms& given) : box(given.extent) {
    require(given.kind <= cudaMemcpyDefault, cudaErrorInvalidMemcpyDirection);
    if (is_empty(box)) return;
    require(!given.dstArray != !given.dstPtr.ptr && !given.srcArray != !given.srcPtr.ptr);
    const auto to_array = given.dstArray ? find<Array>(given.dstArray) : nullptr;
    const auto from_array = given.srcArray ? find<Array>(given.srcArray) : nullptr;
    if (to_array) require_direction(given.kind, cudaMemcpyHostToDevice);
    if (from_array) require_direction(given.kind, cudaMemcpyDeviceToHost);
    if (to_array && from_array)
      require(texel_size(to_array->image) == texel_size(from_array->image));
    if (const auto& array = to_array ? to_array : from_array)
      box.width = product(box.width, texel_size(array->image));
    to = to_array ? rows_in(*to_array, given.dstPos, box)
                  : rows_in(given.dstPtr, given.dstPos, box, true,
                            is_device_side(given.kind, cudaMemcpyHostToDevice, given.dstPtr.ptr));
    from = from_array
               ? rows_in(*from_array, given.srcPos, box)
               : rows_in(given.srcPtr, given.srcPos, box, false,
                         is_device_side(given.kind, cudaMemcpyDeviceToHost, given.srcPtr.ptr));
  }

  cudaExtent box;  ///< its width in bytes
  Rows to;
  Rows from;
};

std::byte* place_in_symbol(const void* symbol, size_t size, size_t offset) {
  const std::span<std::byte> bytes = find_variable(symbol);
  require(sum(offset, size) <= bytes.size());
  return bytes.data() + offset;
}

}  // namespace

Copy::Copy(const cudaMemcpy3DParms& given) : Work(cudaGraphNodeTypeMemcpy), parameters(given) {
  const CheckedCopy checked_now(given);
}

void Copy::run() const {
  const CheckedCopy copy(parameters);
  if (is_empty(copy.box)) return;
  // The checker cannot see what writes to an array or to the host's memory later.
  const bool stays_unwritten =
      tracks_unwritten() && memory_type_of(copy.to.first) == cudaMemoryTypeDevice;
  const Unlocked unlocked;
  for (size_t z = 0; z < copy.box.depth; ++z) {
    for (size_t y = 0; y < copy.box.height; ++y)
      engine::copy_bytes(copy.to.at(y, z), copy.from.at(y, z), copy.box.width, stays_unwritten);
  }
}

bool Copy::can_be_deferred() const {
  const auto is_pageable = [](const void* address) {
    return address && memory_type_of(address) == cudaMemoryTypeUnregistered;
  };
  return !is_pageable(parameters.srcPtr.ptr) && !is_pageable(parameters.dstPtr.ptr);
}

WorkPtr linear_copy(void* to, const void* from, size_t size, cudaMemcpyKind kind) {
  return std::make_shared<Copy>(cudaMemcpy3DParms{
      .srcPtr = {const_cast<void*>(from)}, .dstPtr = {to}, .extent = {size, 1, 1}, .kind = kind});
}

WorkPtr copy_to_symbol(const void* symbol, const void* from, size_t size, size_t offset,
                       cudaMemcpyKind kind) {
  std::byte* to = place_in_symbol(symbol, size, offset);
  require_direction(kind, cudaMemcpyHostToDevice);
  return linear_copy(to, from, size, kind);
}

WorkPtr copy_from_symbol(void* to, const void* symbol, size_t size, size_t offset,
                         cudaMemcpyKind kind) {
  const std::byte* from = place_in_symbol(symbol, size, offset);
  require_direction(kind, cudaMemcpyDeviceToHost);
  return linear_copy(to, from, size, kind);
}

Fill::Fill(const cudaMemsetParams& given, size_t slices, size_t slice_bytes)
    : Work(cudaGraphNodeTypeMemset), parameters(given), slices_(slices), slice_bytes_(slice_bytes) {
  std::ignore = check();
}

bool Fill::check() const {
  const size_t element = parameters.elementSize;
  require(element == 1 || element == 2 || element == 4);
  const cudaExtent box{product(parameters.width, element), parameters.height, slices_};
  if (is_empty(box)) return false;
  require(reinterpret_cast<uintptr_t>(parameters.dst) % element == 0);
  require(box.height == 1 || (box.width <= parameters.pitch && parameters.pitch % element == 0));
  require_range(parameters.dst, span_of(box, parameters.pitch, slice_bytes_), true, true);
  return true;
}

void Fill::run() const {
  if (!check()) return;
  const Rows rows{static_cast<std::byte*>(parameters.dst), parameters.pitch, slice_bytes_};
  const Unlocked unlocked;
  for (size_t z = 0; z < slices_; ++z) {
    for (size_t y = 0; y < parameters.height; ++y)
      engine::set_words(rows.at(y, z), parameters.value, parameters.elementSize, parameters.width);
  }
}

}  // namespace kp::runtime
