#include "backends/cpu/runtime/quarantine.hpp"

#include <sys/mman.h>
#include <unistd.h>

#include <deque>

#include "backends/cpu/cores/run_kernel.hpp"
#include "backends/cpu/engine/checking.hpp"
#include "backends/cpu/runtime/stand_in.hpp"

namespace kp::runtime {
namespace {

constexpr size_t most_quarantined_blocks = 4096;
constexpr uint64_t most_quarantined_bytes = uint64_t{4} << 30U;

struct QuarantinedBlock {
  QuarantinedBlock(std::shared_ptr<std::byte> its_storage, size_t its_size)
      : storage(std::move(its_storage)), size(its_size), freed(storage.get(), size) {}

  std::shared_ptr<std::byte> storage;
  size_t size;
  engine::FreedMemory freed;
};

struct Quarantine {
  std::deque<QuarantinedBlock> blocks;
  uint64_t bytes = 0;
};

/// A block then takes addresses, and at most two pages of memory.
void give_back_pages(void* start, size_t size) {
  const auto page = static_cast<size_t>(sysconf(_SC_PAGESIZE));
  if (std::align(page, page, start, size)) madvise(start, size / page * page, MADV_DONTNEED);
}

}  // namespace

void quarantine(std::shared_ptr<std::byte> storage, size_t size) {
  auto& [blocks, bytes] = lasting<Quarantine>();
  while (!blocks.empty() &&
         (blocks.size() == most_quarantined_blocks || bytes + size > most_quarantined_bytes)) {
    after_unlocking([kept = std::move(blocks.front().storage)] { wait_for_running_kernel(); });
    bytes -= blocks.front().size;
    blocks.pop_front();
  }
  give_back_pages(storage.get(), size);
  blocks.emplace_back(std::move(storage), size);
  bytes += size;
}

}  // namespace kp::runtime
