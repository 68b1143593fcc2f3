// The CUDA runtime as kernels call it. Its errors are those that a GPU gives.
#include <driver_types.h>
#include <fmt/format.h>

#include <cstring>

#include "backends/cpu/engine/units/child_work.hpp"
#include "backends/cpu/engine/units/heap.hpp"
#include "backends/cpu/engine/units/instructions.hpp"
#include "model/launch_limits.hpp"

namespace kp::engine::units {
namespace {

/// cudaStreamTailLaunch and cudaStreamFireAndForget, and the handle of every other stream and
/// event.
constexpr uint64_t tail_stream = 3;
constexpr uint64_t forgotten_stream = 4;
constexpr uint64_t made_handle = 16;

cudaError_t submit_work(const Call& call, uint64_t stream, ChildWork::Work work) {
  const bool added = ChildWork::of(call.warp).add(std::move(work), stream == tail_stream);
  return added ? cudaSuccess : cudaErrorLaunchPendingCountExceeded;
}

// ---- Launches ----

/// From a kernel's address, and from two dim3 and a size that start at `first`.
ChildLaunch child_launch(const Call& call, size_t first) {
  const auto word = [&](size_t index) { return static_cast<uint32_t>(call[first + index]); };
  return {&call.kernel(0), {word(0), word(1), word(2)}, {word(3), word(4), word(5)}, word(6)};
}

bool has_valid_sizes(const ChildLaunch& child) {
  const Limits limits = declared_limits(child.kernel->max_threads, child.kernel->static_shared);
  for (size_t axis = 0; axis < 3; ++axis) {
    if (child.grid[axis] - 1 >= Limits::grid[axis] || child.block[axis] - 1 >= Limits::block[axis])
      return false;
  }
  const Size3& required = child.kernel->declaration->required_block;
  return child.block[0] * child.block[1] * child.block[2] <= limits.threads &&
         uint64_t{child.shared} + limits.static_shared <= limits.shared &&
         (required[0] == 0 || required == child.block);
}

cudaError_t launch_child(const Call& call, const ChildLaunch& child,
                         std::vector<std::byte> arguments, uint64_t stream) {
  const Kernel& kernel = *child.kernel;
  if (!kernel.obstacle.empty()) {
    call.fault(fmt::format("it launches {}, which cannot run on the CPU: {}", kernel.name,
                           kernel.obstacle));
  }
  if (!has_valid_sizes(child)) return cudaErrorInvalidConfiguration;
  if (arguments.size() < kernel.parameter_bytes) return cudaErrorInvalidValue;
  arguments.resize(kernel.parameter_bytes);
  const Launch& parent = call.warp.launch();
  const Launch launch{.kernel = &kernel,
                      .grid = child.grid,
                      .block = child.block,
                      .shared = child.shared,
                      .reaches_host_memory = parent.reaches_host_memory,
                      .stop = parent.stop,
                      .checking = parent.checking,
                      .is_child = true};
  return submit_work(call, stream, [launch, arguments = std::move(arguments)](WorkerPool& pool) {
    Launch whole = launch;
    whole.parameters = arguments;
    std::optional<Fault> fault = run(whole, pool);
    if (fault) fault->text = fmt::format("its child {}, {}", launch.kernel->name, fault->text);
    return fault;
  });
}

uint64_t open_buffer(const Call& call, const ChildWork::Buffer& buffer) {
  constexpr uint64_t alignment = 64;
  const uint64_t address = ChildWork::of(call.warp).open_buffer(buffer, alignment);
  if (address == 0) std::ignore = call.report(cudaErrorLaunchPendingCountExceeded);
  return address;
}

uint64_t get_plain_buffer(const Call& call) { return open_buffer(call, {{}, call[1]}); }

uint64_t get_launch_buffer(const Call& call) {
  const ChildLaunch child = child_launch(call, 1);
  return open_buffer(call, {child, child.kernel->parameter_bytes});
}

cudaError_t launch_with_sizes(const Call& call) {
  auto closed = ChildWork::of(call.warp).close_buffer(call[1]);
  return launch_child(call, child_launch(call, 2),
                      closed ? std::move(closed->second) : std::vector<std::byte>(), call[9]);
}

cudaError_t launch_buffer(const Call& call) {
  auto closed = ChildWork::of(call.warp).close_buffer(call[0]);
  if (!closed || !closed->first.kernel) return cudaErrorInvalidValue;
  return launch_child(call, closed->first, std::move(closed->second), call[1]);
}

// ---- Streams, events and errors ----

cudaError_t succeed(const Call& /*call*/) { return cudaSuccess; }

cudaError_t create_stream(const Call& call) {
  call.write(call[0], made_handle);
  return cudaSuccess;
}

cudaError_t create_event(const Call& call) {
  return (call[1] & cudaEventDisableTiming) != 0 ? create_stream(call) : cudaErrorInvalidValue;
}

template <size_t StreamArgument>
cudaError_t use_event(const Call& call) {
  const uint64_t stream = call[StreamArgument];
  return stream == tail_stream || stream == forgotten_stream ? cudaErrorInvalidValue : cudaSuccess;
}

uint64_t peek_at_error(const Call& call) { return ChildWork::of(call.warp).last_error(call, {}); }
uint64_t take_error(const Call& call) { return ChildWork::of(call.warp).last_error(call, 0); }

// ---- Memory ----

cudaError_t allocate_block(const Call& call) {
  if (call[1] == 0) return cudaErrorInvalidValue;
  const uint64_t address = allocate_for(call, call[1], 1);
  if (address == 0) return cudaErrorMemoryAllocation;
  call.write(call[0], address);
  return cudaSuccess;
}

cudaError_t free_block(const Call& call) {
  call_free(call);
  return cudaSuccess;
}

/// The rows of memory that a copy or a fill uses.
struct Rows {
  [[nodiscard]] uint64_t at(size_t y, size_t z) const { return start + (z * slice + y) * pitch; }

  uint64_t start;
  uint64_t pitch;
  uint64_t slice;  ///< in rows
};

template <class Visit>
void each_row(const cudaExtent& extent, Visit visit) {
  if (extent.width == 0 || extent.height == 0) return;
  for (size_t z = 0; z < extent.depth; ++z) {
    for (size_t y = 0; y < extent.height; ++y) visit(y, z);
  }
}

bool rows_fit(const Rows& rows, const cudaExtent& extent) {
  return extent.width <= rows.pitch && (extent.depth <= 1 || extent.height <= rows.slice);
}

void check_rows(const Call& call, const Rows& rows, const cudaExtent& extent, bool writes) {
  constexpr size_t most = size_t{1} << 30;
  each_row(extent, [&](size_t y, size_t z) {
    for (size_t x = 0; x < extent.width; x += most) {
      const auto size = static_cast<uint32_t>(std::min(most, extent.width - x));
      std::ignore =
          call.warp.locate(call.lane, ptx::Space::global, rows.at(y, z) + x, size, 1, writes);
    }
  });
}

cudaError_t copy_rows(const Call& call, Rows to, Rows from, cudaExtent extent, uint64_t kind,
                      uint64_t stream) {
  if (kind != cudaMemcpyDeviceToDevice && kind != cudaMemcpyDefault)
    return cudaErrorInvalidMemcpyDirection;
  if (!rows_fit(to, extent) || !rows_fit(from, extent)) return cudaErrorInvalidPitchValue;
  check_rows(call, to, extent, true);
  check_rows(call, from, extent, false);
  return submit_work(call, stream, [=](WorkerPool& /*pool*/) {
    each_row(extent, [&](size_t y, size_t z) {
      std::memmove(std::bit_cast<void*>(to.at(y, z)), std::bit_cast<void*>(from.at(y, z)),
                   extent.width);
    });
    return std::nullopt;
  });
}

cudaError_t fill_rows(const Call& call, Rows to, uint64_t value, cudaExtent extent,
                      uint64_t stream) {
  if (!rows_fit(to, extent)) return cudaErrorInvalidValue;
  check_rows(call, to, extent, true);
  return submit_work(call, stream, [=](WorkerPool& /*pool*/) {
    each_row(extent, [&](size_t y, size_t z) {
      std::memset(std::bit_cast<void*>(to.at(y, z)), static_cast<int>(value), extent.width);
    });
    return std::nullopt;
  });
}

cudaError_t copy_1d(const Call& call) {
  return copy_rows(call, {call[0], call[2], 1}, {call[1], call[2], 1}, {call[2], 1, 1}, call[3],
                   call[4]);
}

cudaError_t copy_2d(const Call& call) {
  return copy_rows(call, {call[0], call[1], 1}, {call[2], call[3], 1}, {call[4], call[5], 1},
                   call[6], call[7]);
}

cudaError_t copy_3d(const Call& call) {
  // A number that is no kind cannot be read as one.
  const auto kind = call.read<uint32_t>(call[0] + offsetof(cudaMemcpy3DParms, kind));
  const auto copy = call.read<cudaMemcpy3DParms>(call[0]);
  if (copy.srcArray || copy.dstArray) return cudaErrorInvalidValue;
  const auto rows = [](const cudaPitchedPtr& memory, const cudaPos& first) {
    const Rows all{std::bit_cast<uint64_t>(memory.ptr), memory.pitch, memory.ysize};
    return Rows{all.at(first.y, first.z) + first.x, all.pitch, all.slice};
  };
  return copy_rows(call, rows(copy.dstPtr, copy.dstPos), rows(copy.srcPtr, copy.srcPos),
                   copy.extent, kind, call[1]);
}

cudaError_t fill_1d(const Call& call) {
  return fill_rows(call, {call[0], call[2], 1}, call[1], {call[2], 1, 1}, call[3]);
}

cudaError_t fill_2d(const Call& call) {
  return fill_rows(call, {call[0], call[1], 1}, call[2], {call[3], call[4], 1}, call[5]);
}

cudaError_t fill_3d(const Call& call) {
  // Its structs come as words: 8 of a cudaPitchedPtr, then the value, then 6 of a cudaExtent.
  const auto field = [&](size_t word) { return call[word] | call[word + 1] << 32; };
  return fill_rows(call, {field(0), field(2), field(6)}, call[8], {field(9), field(11), field(13)},
                   call[15]);
}

/// The host's runtime makes a graph's conditional handle the address of its value.
uint64_t set_conditional(const Call& call) {
  call.write(call[0], static_cast<uint32_t>(call[1]));
  return 0;
}

template <cudaError_t (*Function)(const Call&)>
uint64_t reporting(const Call& call) {
  return call.report(Function(call));
}

}  // namespace

const Kernel& Call::kernel(size_t index) const {
  const Kernel* found = warp.launch().kernel->program->kernel_at((*this)[index]);
  if (found) return *found;
  fault(fmt::format("it uses {:#x} as a kernel, and none has that address", (*this)[index]),
        Fault::Kind::illegal_address);
}

std::span<const NamedFunction> device_runtime_functions() {
  static constexpr auto all = std::to_array<NamedFunction>({
      {"__cudaCDP2GetParameterBuffer", get_plain_buffer},
      {"__cudaCDP2GetParameterBufferV2", get_launch_buffer},
      {"__cudaCDP2LaunchDevice", reporting<launch_with_sizes>},
      {"__cudaCDP2LaunchDeviceV2", reporting<launch_buffer>},
      {"__cudaCDP2StreamCreateWithFlags", reporting<create_stream>},
      {"__cudaCDP2StreamDestroy", reporting<succeed>},
      {"__cudaCDP2StreamWaitEvent", reporting<use_event<0>>},
      {"__cudaCDP2EventCreateWithFlags", reporting<create_event>},
      {"__cudaCDP2EventRecord", reporting<use_event<1>>},
      {"__cudaCDP2EventRecordWithFlags", reporting<use_event<1>>},
      {"__cudaCDP2EventDestroy", reporting<succeed>},
      {"__cudaCDP2PeekAtLastError", peek_at_error},
      {"__cudaCDP2GetLastError", take_error},
      {"__cudaCDP2Malloc", reporting<allocate_block>},
      {"__cudaCDP2Free", reporting<free_block>},
      {"__cudaCDP2MemcpyAsync", reporting<copy_1d>},
      {"__cudaCDP2Memcpy2DAsync", reporting<copy_2d>},
      {"__cudaCDP2Memcpy3DAsync", reporting<copy_3d>},
      {"__cudaCDP2MemsetAsync", reporting<fill_1d>},
      {"__cudaCDP2Memset2DAsync", reporting<fill_2d>},
      {"__cudaCDP2Memset3DAsync", reporting<fill_3d>},
      {"cudaGraphSetConditional", set_conditional},
  });
  return all;
}

}  // namespace kp::engine::units
