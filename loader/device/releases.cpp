#include "device/releases.hpp"

#include <pthread.h>

#include <list>
#include <mutex>

namespace kp::releases {
namespace {

constexpr size_t much = size_t{256} << 20U;

struct Release {
  std::function<void()> run;
  std::shared_ptr<Event> event;
  Device* unmarked = nullptr;  ///< the device whose work is yet to be marked
  uint64_t time = 0;
  size_t bytes = 0;
};

struct Waiting {
  std::mutex mutex;
  std::list<Release> all;
  std::atomic<bool> any{false};
  std::atomic<size_t> unmarked_bytes{0};
};

Waiting& waiting() {
  static Waiting* const instance = [] {
    const auto unlock = [] { waiting().mutex.unlock(); };
    pthread_atfork([] { waiting().mutex.lock(); }, unlock, unlock);
    return new Waiting;
  }();
  return *instance;
}

void add(std::list<Release> more) {
  const std::scoped_lock guard(waiting().mutex);
  waiting().all.splice(waiting().all.end(), more);
  waiting().any = !waiting().all.empty();
}

bool is_due(Release& release, bool may_mark_all) noexcept try {
  if (Device* device = release.unmarked) {
    const bool passed = device->has_passed(release.time);
    if (!passed && !may_mark_all) return false;
    waiting().unmarked_bytes -= release.bytes;
    release.unmarked = nullptr;
    if (!passed) release.event = device->mark_all();
  }
  return !release.event || release.event->done();
} catch (const std::exception&) {
  return true;  // after a fault, a fork or a reset, the work will never run
}

void run_quietly(const Release& release) noexcept {
  try {
    release.run();
  } catch (const std::exception&) {  // NOLINT(bugprone-empty-catch): it went with the device
  }
}

void run(bool may_mark_all) noexcept {
  // One release may lead to another.
  for (bool ran = true; ran && waiting().any;) {
    std::list<Release> taken;
    {
      const std::scoped_lock guard(waiting().mutex);
      taken.swap(waiting().all);
      waiting().any = false;
    }
    // They come due in about the order that they came, so a busy device is not asked about each.
    int refusals = 0;
    ran = taken.remove_if([&](Release& release) {
      if (release.event && refusals >= 16) return false;
      if (!is_due(release, may_mark_all)) {
        refusals += release.event ? 1 : 0;
        return false;
      }
      run_quietly(release);
      return true;
    }) > 0;
    const std::scoped_lock guard(waiting().mutex);
    waiting().all.splice(waiting().all.begin(), taken);
    waiting().any = !waiting().all.empty();
  }
}

}  // namespace

void after(std::shared_ptr<Event> event, std::function<void()> release) {
  std::list<Release> one;
  one.push_back({std::move(release), std::move(event)});
  add(std::move(one));
}

void after_all(Device& device, size_t bytes, std::function<void()> release) {
  bytes = std::max(bytes, much / 256);  // so that the list stays short
  waiting().unmarked_bytes += bytes;
  std::list<Release> one;
  one.push_back({std::move(release), nullptr, &device, device.now(), bytes});
  add(std::move(one));
}

void run_due() noexcept { run(false); }

void bring_due() noexcept { run(true); }

void make_room() noexcept { run(waiting().unmarked_bytes >= much); }

}  // namespace kp::releases
