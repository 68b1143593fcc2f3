#include "tuning/build_pool.hpp"

#include "device/waits.hpp"
#include "library/command.hpp"
#include "support/error.hpp"
#include "support/usable_cores.hpp"

namespace kp {
namespace {

bool ends_in_time(const std::function<void()>& wait) try {
  wait();
  return true;
} catch (const waits::Pending&) {
  return false;
}

}  // namespace

BuildPool::BuildPool(std::vector<size_t> configurations, Make make)
    : order_(std::move(configurations)), make_(std::move(make)) {
  for (const size_t configuration : order_) slots_.try_emplace(configuration);
  const size_t count = std::min(count_usable_cores(), order_.size());
  threads_.reserve(count);
  try {
    while (threads_.size() < count) threads_.emplace_back([this] { work(); });
  } catch (const std::system_error&) {
    if (threads_.empty()) throw;
  }
}

std::shared_ptr<KernelHandle> BuildPool::handle(size_t configuration) const {
  const Slot& slot = slots_.at(configuration);
  if (slot.failure) std::rethrow_exception(slot.failure);
  return slot.handle;
}

void BuildPool::stop() {
  if (stopped_.exchange(true)) return;
  for (std::thread& thread : threads_) thread.join();
}

void BuildPool::work() {
  builds_quietly = true;
  for (size_t turn = next_++; turn < order_.size() && !stopped_; turn = next_++) {
    Slot& slot = slots_.at(order_[turn]);
    try {
      slot.handle = make_(order_[turn], std::bind_front(&BuildPool::run_until_stopped, this));
    } catch (...) {
      slot.failure = std::current_exception();
    }
    slot.done = true;
    ++built_count_;
  }
}

/// Waits as a binding does, since only a call with a limit can give up its build.
void BuildPool::run_until_stopped(const std::function<void()>& build) const {
  const auto attempt = [&] {
    const waits::Limit limit(std::chrono::milliseconds(20));
    build();
  };
  if (ends_in_time(attempt)) return;
  while (!ends_in_time([] { waits::resume(); })) {
    if (!stopped_) continue;
    waits::abandon(0);
    fail(KP_SYSTEM_ERROR, "the build was stopped");
  }
  build();
}

}  // namespace kp
