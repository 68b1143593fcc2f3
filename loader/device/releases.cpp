#include "device/releases.hpp"

#include <pthread.h>

#include <list>
#include <map>

#include "cuda/fork.hpp"
#include "device/backends.hpp"
#include "support/error.hpp"
#include "support/lists.hpp"

namespace kp::releases {
namespace {

constexpr size_t much = size_t{256} << 20U;
constexpr size_t most_held = 256;      // releases of after_all, so that the list stays short
constexpr size_t most_held_share = 8;  // and an eighth of a device's memory

struct Release {
  struct Work {
    Device* device;
    uint64_t time;
  };

  std::function<void()> run;
  Code code;
  std::shared_ptr<Event> event;
  std::vector<Work> work;  ///< of after_all
  size_t bytes = 0;
};

/// What after_all holds up on one device.
struct Held {
  [[nodiscard]] bool is_much() const { return bytes >= much || count >= most_held; }

  size_t bytes = 0;
  size_t count = 0;
  std::vector<Device*> awaited;
};

struct Waiting {
  SpinLock lock;
  std::list<Release> all;
  std::list<Release> hosts_due;
  std::map<Device*, Held> held;
  std::atomic<bool> any{false};
  std::atomic<bool> holds_much{false};
  /// A pass takes `all` out of sight, so finish_due ends the others' passes before its own.
  std::atomic<int> passes{0};
  std::atomic<bool> finishing{false};

  void sum_up() {
    any = !all.empty() || !hosts_due.empty();
    holds_much = std::ranges::any_of(held, [](const auto& each) { return each.second.is_much(); });
  }
};

Waiting& waiting = *new Waiting;
thread_local bool is_in_pass = false;

[[maybe_unused]] const int releases_fork_handler = pthread_atfork(nullptr, nullptr, [] {
  waiting.passes = 0;
  waiting.finishing = false;
});

void add(Release release) {
  const bool is_due = release.code == Code::hosts && !release.event && release.work.empty();
  const std::scoped_lock guard(waiting.lock);
  if (!release.work.empty()) {
    Held& held = waiting.held[release.work[0].device];
    held.bytes += release.bytes;
    ++held.count;
    for (const Release::Work& work : release.work) add_once(held.awaited, work.device);
  }
  (is_due ? waiting.hosts_due : waiting.all).push_back(std::move(release));
  waiting.sum_up();
}

void stop_counting(const Release& release) {
  if (release.work.empty()) return;
  const std::scoped_lock guard(waiting.lock);
  const auto held = waiting.held.find(release.work[0].device);
  held->second.bytes -= release.bytes;
  if (--held->second.count == 0) waiting.held.erase(held);
}

std::map<Device*, Held> held_now() {
  const std::scoped_lock guard(waiting.lock);
  return waiting.held;
}

bool is_due(const Release& release) noexcept try {
  const auto is_done = [](const Release::Work& work) { return work.device->has_passed(work.time); };
  return std::ranges::all_of(release.work, is_done) && (!release.event || release.event->done());
} catch (const std::exception&) {
  return true;  // after a fault, a fork or a reset, the work will never run
}

/// What the function holds goes here too, as that may unload code or free memory.
void run_quietly(Release& release) noexcept {
  try {
    backends.run_beside_captures([&] { std::exchange(release.run, nullptr)(); });
  } catch (const std::exception&) {  // NOLINT(bugprone-empty-catch): it went with the device
  }
}

/// Runs Kernport's own releases that are due, and lists the host's. Says whether it found any.
bool pass() noexcept {
  std::list<Release> taken;
  std::list<Release> hosts;
  (void(std::scoped_lock(waiting.lock)), taken.swap(waiting.all));
  const size_t count = taken.size();
  const bool is_nested = std::exchange(is_in_pass, true);
  // They come due in about the order that they came, so a busy device is not asked about each.
  int refusals = 0;
  for (auto next = taken.begin(); next != taken.end();) {
    const auto release = next++;
    if (release->event && refusals >= 16) continue;
    if (!is_due(*release)) {
      refusals += release->event ? 1 : 0;
      continue;
    }
    stop_counting(*release);
    if (release->code == Code::hosts) {
      hosts.splice(hosts.end(), taken, release);
    } else {
      run_quietly(*release);
      taken.erase(release);
    }
  }
  is_in_pass = is_nested;
  const bool found = taken.size() < count;
  const std::scoped_lock guard(waiting.lock);
  waiting.all.splice(waiting.all.begin(), taken);
  waiting.hosts_due.splice(waiting.hosts_due.end(), hosts);
  waiting.sum_up();
  return found;
}

bool pass_unless_finishing() noexcept {
  if (waiting.finishing) return false;
  ++waiting.passes;
  const bool found = !waiting.finishing && pass();
  --waiting.passes;
  return found;
}

/// One at a time, so that another thread can run the rest while one blocks.
bool run_hosts_due() noexcept {
  for (bool ran = false;; ran = true) {
    std::list<Release> one;
    {
      const std::scoped_lock guard(waiting.lock);
      if (waiting.hosts_due.empty()) return ran;
      one.splice(one.end(), waiting.hosts_due, waiting.hosts_due.begin());
      waiting.sum_up();
    }
    run_quietly(one.front());
  }
}

/// A device that fails for good will never run its work.
template <class Action>
void try_on(Device& device, Action action) noexcept {
  try {
    action();
  } catch (const Error& error) {
    if (error.status() == KP_FATAL_DEVICE_ERROR || device.is_lost() || is_forked_from_cuda)
      device.write_off_work();
  } catch (const std::exception&) {  // NOLINT(bugprone-empty-catch): a later call tries again
  }
}

void wait_for(Device& device) noexcept {
  try_on(device, [&] { device.synchronize(); });
}

}  // namespace

void after(std::shared_ptr<Event> event, std::function<void()> release, Code code) {
  add({std::move(release), code, std::move(event)});
}

void after_all(const std::vector<Device*>& devices, size_t bytes, std::function<void()> release,
               Code code) {
  std::vector<Release::Work> work;
  for (Device* device : devices) work.push_back({device, device->now()});
  add({std::move(release), code, nullptr, std::move(work), bytes});
}

void run_due() noexcept {
  // One release may lead to another.
  for (bool ran = true; ran && waiting.any;) {
    ran = pass_unless_finishing();
    ran = run_hosts_due() || ran;
  }
}

void finish_due() noexcept {
  if (is_in_pass) return;  // called from a release, so it would wait for itself
  do {
    spin_until([] { return !waiting.finishing.exchange(true); });
    spin_until([] { return waiting.passes == 0; });
    while (pass()) {
    }
    waiting.finishing = false;
  } while (run_hosts_due());
}

void finish_for(Device& device) noexcept {
  auto held = held_now();
  for (Device* other : held[&device].awaited) {
    if (other != &device) wait_for(*other);
  }
  finish_due();
}

void make_room() noexcept {
  run_due();
  if (!waiting.holds_much) return;
  for (const auto& each : held_now()) {
    const Held& held = each.second;
    if (!held.is_much()) continue;
    const auto total = static_cast<size_t>(each.first->properties().total_memory);
    const bool is_urgent = held.count >= most_held || held.bytes >= total / most_held_share;
    for (Device* device : held.awaited) {
      try_on(*device, [&] {
        if (is_urgent || device->default_stream().uses_done()) device->synchronize();
      });
    }
  }
  run_due();
}

void bring_due() noexcept {
  run_due();
  for (const auto& each : held_now()) {
    Device& device = *each.first;
    try_on(device, [&] {
      if (auto end = device.mark_own()) after(std::move(end), [&device] { wait_for(device); });
    });
  }
  run_due();
}

}  // namespace kp::releases
