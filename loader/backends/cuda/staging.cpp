#include "backends/cuda/staging.hpp"

#include <algorithm>
#include <cstring>
#include <optional>
#include <utility>

#include "cuda/errors.hpp"
#include "support/huge_pages.hpp"

namespace kp {
namespace {

constexpr const char* copying = "copying a buffer";
constexpr size_t least_size = size_t{4} << 20U;  // below it, waking the threads does not pay
constexpr size_t least_piece = size_t{512} << 10U;

std::byte* host_side(const Transfer& transfer) {
  return transfer.to.device ? transfer.from.address : transfer.to.address;
}

}  // namespace

bool Staging::Lane::ready() {
  void* memory = chunks;
  const bool made =
      (stream || Driver::get().stream_create(&stream, CU_STREAM_NON_BLOCKING, 0) == CUDA_SUCCESS) &&
      std::ranges::all_of(copied,
                          [](CUevent& event) {
                            return event || Driver::get().event_create(
                                                &event, CU_EVENT_DISABLE_TIMING) == CUDA_SUCCESS;
                          }) &&
      (memory || Driver::get().allocate_pinned(&memory, 2 * chunk_size, 0) == CUDA_SUCCESS);
  if (made) chunks = static_cast<std::byte*>(memory);
  return made;
}

class Staging::Job final : public WorkerPool::Job {
 public:
  Job(Staging& staging, const Transfer& transfer, size_t piece)
      : staging_(staging), transfer_(transfer), piece_(piece) {}

  void work() noexcept override {
    Lane& lane = staging_.lanes_[next_lane_++];
    try {
      const RelaxedScope scope(staging_.context_);
      if (lane.ready()) run(lane);
    } catch (const std::exception&) {
      next_ = transfer_.width;
      if (!failed_.exchange(true)) failure_ = std::current_exception();
    }
  }

  /// Whether any lane could work. Throws the failure of one.
  [[nodiscard]] bool finish() const {
    if (failure_) std::rethrow_exception(failure_);
    return next_ >= transfer_.width;
  }

 private:
  [[nodiscard]] size_t size_at(size_t offset) const {
    return std::min(piece_, transfer_.width - offset);
  }

  /// The host works on one chunk while the GPU works on the other.
  void run(const Lane& lane) {
    const bool up = transfer_.to.device != nullptr;
    std::byte* to = transfer_.to.address;
    const std::byte* from = transfer_.from.address;
    std::array<std::optional<size_t>, 2> offsets;
    for (size_t turn = 0, idle = 0; idle < offsets.size(); turn ^= 1U) {
      std::byte* chunk = lane.chunks + turn * chunk_size;
      if (const auto done = std::exchange(offsets[turn], std::nullopt)) {
        check_cuda(Driver::get().event_synchronize(lane.copied[turn]), copying);
        if (!up) std::memcpy(to + *done, chunk, size_at(*done));
      }
      const size_t offset = next_.fetch_add(piece_);
      if (offset >= transfer_.width) {
        ++idle;
        continue;
      }
      if (up) std::memcpy(chunk, from + offset, size_at(offset));
      check_cuda(Driver::get().copy(device_address(up ? to + offset : chunk),
                                    device_address(up ? chunk : from + offset), size_at(offset),
                                    lane.stream),
                 copying);
      check_cuda(Driver::get().event_record(lane.copied[turn], lane.stream), copying);
      offsets[turn] = offset;
    }
  }

  Staging& staging_;
  const Transfer& transfer_;
  size_t piece_;
  std::atomic<size_t> next_lane_{0};
  std::atomic<size_t> next_{0};
  std::atomic<bool> failed_{false};
  std::exception_ptr failure_;
};

bool Staging::suits(const Transfer& transfer) const {
  if (transfer.width < least_size || WorkerPool::cores() == 1) return false;
  const RelaxedScope scope(context_);
  CUpointer_attribute name = CU_POINTER_ATTRIBUTE_MEMORY_TYPE;
  unsigned type = 0;
  std::array<void*, 1> values{&type};
  check_cuda(Driver::get().pointer_attributes(1, &name, values.data(),
                                              device_address(host_side(transfer))),
             copying);
  return type == 0;
}

bool Staging::copy(const Transfer& transfer) {
  const std::unique_lock lock(mutex_, std::try_to_lock);
  if (!lock) return false;
  const size_t lanes =
      std::min({most_lanes, WorkerPool::cores(), transfer.width / (2 * least_piece)});
  const size_t piece =
      std::clamp(transfer.width / (4 * lanes) / least_piece * least_piece, least_piece, chunk_size);
  if (transfer.from.device) prefer_huge_pages(transfer.to.address, transfer.width);
  Job job(*this, transfer, piece);
  pool_.run(job, lanes - 1, false);
  return job.finish();
}

}  // namespace kp
