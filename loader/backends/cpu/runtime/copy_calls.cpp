// The many forms of cudaMemcpy and cudaMemset, as Copy and Fill.
#include <algorithm>

#include "backends/cpu/runtime/array.hpp"
#include "backends/cpu/runtime/backlog.hpp"
#include "backends/cpu/runtime/capture.hpp"
#include "backends/cpu/runtime/copy.hpp"
#include "backends/cpu/runtime/memory.hpp"
#include "backends/cpu/runtime/properties.hpp"

namespace kp::runtime {
namespace {

/// One side of a copy in two dimensions: pitched memory, or a place in an array.
struct Plane {
  const void* address = nullptr;
  size_t pitch = 0;
  cudaArray_const_t array = nullptr;
  size_t x = 0;  ///< in bytes
  size_t y = 0;
};

Plane in_array(cudaArray_const_t array, size_t x, size_t y) {
  find<Array>(array);
  return {.array = array, .x = x, .y = y};
}

WorkPtr plane_copy(const Plane& to, const Plane& from, size_t width, size_t height,
                   cudaMemcpyKind kind) {
  cudaArray_const_t array = to.array ? to.array : from.array;
  const size_t unit = array ? texel_size(find<Array>(array)->image) : 1;
  require(width % unit == 0 && to.x % unit == 0 && from.x % unit == 0);
  return std::make_shared<Copy>(cudaMemcpy3DParms{const_cast<cudaArray_t>(from.array),
                                                  {from.x / unit, from.y, 0},
                                                  {const_cast<void*>(from.address), from.pitch},
                                                  const_cast<cudaArray_t>(to.array),
                                                  {to.x / unit, to.y, 0},
                                                  {const_cast<void*>(to.address), to.pitch},
                                                  {width / unit, height, 1},
                                                  kind});
}

/// Copies bytes that run on from one row of an array to the next.
void copy_across_rows(Plane to, Plane from, size_t size, cudaMemcpyKind kind, cudaStream_t stream) {
  const auto row_of = [](const Plane& side) {
    return side.array ? find<Array>(side.array)->level().row_bytes : SIZE_MAX;
  };
  to.pitch = from.pitch = size;
  std::vector<WorkPtr> pieces;
  while (size > 0) {
    require(to.x < row_of(to) && from.x < row_of(from));
    const size_t width = std::min({size, row_of(to) - to.x, row_of(from) - from.x});
    pieces.push_back(plane_copy(to, from, width, 1, kind));
    size -= width;
    for (Plane* side : {&to, &from}) {
      if (!side->array) {
        side->address = static_cast<const std::byte*>(side->address) + width;
        continue;
      }
      side->x = (side->x + width) % row_of(*side);
      if (side->x == 0) ++side->y;
    }
  }
  for (const WorkPtr& piece : pieces) submit(stream, piece);
}

WorkPtr peer_copy(void* to, int to_device, const void* from, int from_device, size_t size) {
  require_device(to_device);
  require_device(from_device);
  return linear_copy(to, from, size, cudaMemcpyDeviceToDevice);
}

WorkPtr peer_copy(const cudaMemcpy3DPeerParms& given) {
  require_device(given.dstDevice);
  require_device(given.srcDevice);
  return std::make_shared<Copy>(cudaMemcpy3DParms{given.srcArray, given.srcPos, given.srcPtr,
                                                  given.dstArray, given.dstPos, given.dstPtr,
                                                  given.extent, cudaMemcpyDeviceToDevice});
}

WorkPtr byte_fill(const cudaPitchedPtr& memory, int value, const cudaExtent& box) {
  require(box.depth <= 1 || box.height <= memory.ysize);
  const cudaMemsetParams plane{memory.ptr, memory.pitch, static_cast<uint8_t>(value),
                               1,          box.width,    box.height};
  return std::make_shared<Fill>(plane, box.depth, product(memory.pitch, memory.ysize));
}

/// For the functions that take no stream.
void submit_now(const WorkPtr& work) {
  refuse_if_capturing(*use_stream(nullptr));
  synchronize();
  work->run();
}

}  // namespace

/// Defines a function, and its form that ends with a stream. `work` is an expression of the
/// parameters.
#define WORK_STAND_INS(plain, on_stream, work, ...)  \
  STAND_IN(plain, __VA_ARGS__) { submit_now(work); } \
  STAND_IN(on_stream, __VA_ARGS__, cudaStream_t stream) { submit(stream, work); }

WORK_STAND_INS(cudaMemcpy, cudaMemcpyAsync, linear_copy(to, from, size, kind), void* to,
               const void* from, size_t size, cudaMemcpyKind kind)

STAND_IN(cudaMemcpyBatchAsync, void* const* to, const void* const* from, const size_t* sizes,
         size_t count, cudaMemcpyAttributes* hints, size_t* first_indices, size_t hint_count,
         cudaStream_t stream) {
  require(to && from && sizes && count > 0 && hints && first_indices && hint_count > 0);
  refuse_if_capturing(*use_stream(stream));
  for (size_t index = 0; index < count; ++index)
    perform(linear_copy(to[index], from[index], sizes[index], cudaMemcpyDefault));
}

WORK_STAND_INS(cudaMemcpyPeer, cudaMemcpyPeerAsync,
               peer_copy(to, to_device, from, from_device, size), void* to, int to_device,
               const void* from, int from_device, size_t size)

WORK_STAND_INS(cudaMemcpyToSymbol, cudaMemcpyToSymbolAsync,
               copy_to_symbol(symbol, from, size, offset, kind), const void* symbol,
               const void* from, size_t size, size_t offset, cudaMemcpyKind kind)

WORK_STAND_INS(cudaMemcpyFromSymbol, cudaMemcpyFromSymbolAsync,
               copy_from_symbol(to, symbol, size, offset, kind), void* to, const void* symbol,
               size_t size, size_t offset, cudaMemcpyKind kind)

WORK_STAND_INS(cudaMemcpy2D, cudaMemcpy2DAsync,
               plane_copy({to, to_pitch}, {from, from_pitch}, width, height, kind), void* to,
               size_t to_pitch, const void* from, size_t from_pitch, size_t width, size_t height,
               cudaMemcpyKind kind)

WORK_STAND_INS(cudaMemcpy2DToArray, cudaMemcpy2DToArrayAsync,
               plane_copy(in_array(to, x, y), {from, pitch}, width, height, kind), cudaArray_t to,
               size_t x, size_t y, const void* from, size_t pitch, size_t width, size_t height,
               cudaMemcpyKind kind)

WORK_STAND_INS(cudaMemcpy2DFromArray, cudaMemcpy2DFromArrayAsync,
               plane_copy({to, pitch}, in_array(from, x, y), width, height, kind), void* to,
               size_t pitch, cudaArray_const_t from, size_t x, size_t y, size_t width,
               size_t height, cudaMemcpyKind kind)

STAND_IN(cudaMemcpy2DArrayToArray, cudaArray_t to, size_t to_x, size_t to_y, cudaArray_const_t from,
         size_t from_x, size_t from_y, size_t width, size_t height, cudaMemcpyKind kind) {
  submit_now(
      plane_copy(in_array(to, to_x, to_y), in_array(from, from_x, from_y), width, height, kind));
}

STAND_IN(cudaMemcpyToArray, cudaArray_t to, size_t x, size_t y, const void* from, size_t size,
         cudaMemcpyKind kind) {
  copy_across_rows(in_array(to, x, y), {from}, size, kind, nullptr);
}

STAND_IN(cudaMemcpyToArrayAsync, cudaArray_t to, size_t x, size_t y, const void* from, size_t size,
         cudaMemcpyKind kind, cudaStream_t stream) {
  copy_across_rows(in_array(to, x, y), {from}, size, kind, stream);
}

STAND_IN(cudaMemcpyFromArray, void* to, cudaArray_const_t from, size_t x, size_t y, size_t size,
         cudaMemcpyKind kind) {
  copy_across_rows({to}, in_array(from, x, y), size, kind, nullptr);
}

STAND_IN(cudaMemcpyFromArrayAsync, void* to, cudaArray_const_t from, size_t x, size_t y,
         size_t size, cudaMemcpyKind kind, cudaStream_t stream) {
  copy_across_rows({to}, in_array(from, x, y), size, kind, stream);
}

STAND_IN(cudaMemcpyArrayToArray, cudaArray_t to, size_t to_x, size_t to_y, cudaArray_const_t from,
         size_t from_x, size_t from_y, size_t size, cudaMemcpyKind kind) {
  copy_across_rows(in_array(to, to_x, to_y), in_array(from, from_x, from_y), size, kind, nullptr);
}

WORK_STAND_INS(cudaMemcpy3D, cudaMemcpy3DAsync, std::make_shared<Copy>(pointee(copy)),
               const cudaMemcpy3DParms* copy)

WORK_STAND_INS(cudaMemcpy3DPeer, cudaMemcpy3DPeerAsync, peer_copy(pointee(copy)),
               const cudaMemcpy3DPeerParms* copy)

WORK_STAND_INS(cudaMemset, cudaMemsetAsync, byte_fill({address}, value, {size, 1, 1}),
               void* address, int value, size_t size)

WORK_STAND_INS(cudaMemset2D, cudaMemset2DAsync,
               byte_fill({address, pitch}, value, {width, height, 1}), void* address, size_t pitch,
               int value, size_t width, size_t height)

WORK_STAND_INS(cudaMemset3D, cudaMemset3DAsync, byte_fill(memory, value, box),
               cudaPitchedPtr memory, int value, cudaExtent box)

}  // namespace kp::runtime
