#include "backends/cpu/engine/units/child_work.hpp"

#include <algorithm>

#include "backends/cpu/engine/units/heap.hpp"
#include "support/lasting.hpp"
#include "support/scoped_value.hpp"

namespace kp::engine::units {
namespace {

constexpr size_t most_waiting_work = size_t{1} << 20;

struct RunningParents {
  SpinLock lock;
  std::map<const Launch*, ChildWork*> work;
  Heap argument_heap{uint64_t{64} << 20};
};

}  // namespace

ChildWork& ChildWork::of(const Warp& warp) {
  std::shared_ptr<ChildWork> made;
  {
    const std::scoped_lock hold(lasting<RunningParents>().lock);
    ChildWork*& known = lasting<RunningParents>().work[&warp.launch()];
    if (known) return *known;
    made = std::make_shared<ChildWork>(&warp.launch());
    known = made.get();
  }
  warp.after_grid([made](WorkerPool& pool) { return made->run_all(pool); });
  return *made;
}

ChildWork::~ChildWork() {
  for (const auto& [address, buffer] : buffers_)
    lasting<RunningParents>().argument_heap.release(address);
  const std::scoped_lock hold(lasting<RunningParents>().lock);
  lasting<RunningParents>().work.erase(parent_);
}

bool ChildWork::add(Work work, bool is_tail) {
  const std::scoped_lock hold(lock_);
  if (work_.size() + tails_.size() >= most_waiting_work) return false;
  (is_tail ? tails_ : work_).push_back(std::move(work));
  return true;
}

uint64_t ChildWork::open_buffer(const Buffer& buffer, uint64_t alignment) {
  const uint64_t address = lasting<RunningParents>().argument_heap.allocate(buffer.size, alignment);
  const std::scoped_lock hold(lock_);
  if (address != 0) buffers_[address] = buffer;
  return address;
}

std::optional<std::pair<ChildLaunch, std::vector<std::byte>>> ChildWork::close_buffer(
    uint64_t address) {
  const std::scoped_lock hold(lock_);
  const auto node = buffers_.extract(address);
  if (!node) return std::nullopt;
  const auto* bytes = std::bit_cast<const std::byte*>(address);
  std::pair closed{node.mapped().launch, std::vector(bytes, bytes + node.mapped().size)};
  lasting<RunningParents>().argument_heap.release(address);
  return closed;
}

uint32_t ChildWork::last_error(const Call& call, std::optional<uint32_t> next) {
  const std::pair thread{call.warp.block_index(), call.warp.thread_index(call.lane)};
  const std::scoped_lock hold(lock_);
  const auto node = errors_.extract(thread);
  const uint32_t last = node ? node.mapped() : 0;
  if (next.value_or(last) != 0) errors_[thread] = next.value_or(last);
  return last;
}

std::optional<Fault> ChildWork::run_all(WorkerPool& pool) {
  // A child hands its work to the first ancestor's loop, so a long chain needs no deep stack.
  thread_local std::vector<Work>* outermost = nullptr;
  std::vector<Work> own;
  std::vector<Work>& stack = outermost ? *outermost : own;
  for (std::vector<Work>* list : {&tails_, &work_})
    std::move(list->rbegin(), list->rend(), std::back_inserter(stack));
  if (outermost) return std::nullopt;

  const ScopedValue entered(outermost, &own);
  while (!own.empty()) {
    const Work next = std::move(own.back());
    own.pop_back();
    if (auto fault = next(pool)) return fault;
  }
  return std::nullopt;
}

uint64_t Call::report(uint32_t error) const {
  if (error != 0) ChildWork::of(warp).last_error(*this, error);
  return error;
}

}  // namespace kp::engine::units
