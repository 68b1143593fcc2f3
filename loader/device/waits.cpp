#include "device/waits.hpp"

#include <thread>
#include <utility>
#include <vector>

#include "device/borrowing.hpp"
#include "support/error.hpp"
#include "support/nap.hpp"
#include "support/thread_owned.hpp"

namespace kp::waits {
namespace {

using namespace std::chrono_literals;

struct Suspended {
  Wait wait;
  std::function<void()> finish;
  Duration limit;
};

/// A stack, because a signal handler may make calls of its own between two waits.
std::vector<Suspended>& suspended() {
  static const ThreadOwned<std::vector<Suspended>> calls;
  return *calls;
}

Suspended take_latest() {
  Suspended call = std::move(suspended().back());
  suspended().pop_back();
  --own_thread().pending_calls;
  return call;
}

void go_on(Suspended call) {
  if (!call.wait(call.limit)) {
    suspended().push_back(std::move(call));
    ++own_thread().pending_calls;
    throw Pending();
  }
  if (call.finish) call.finish();
}

}  // namespace

void before_blocking() {
  if (are_forbidden()) throw WouldBlock();
  Borrowing::end_early();
}

void wait(Wait wait, std::function<void()> finish) {
  before_blocking();
  while (!are_limited() && !wait(1h)) {
  }
  if (are_limited()) {
    go_on({std::move(wait), std::move(finish), own_thread().limit});
  } else if (finish) {
    finish();
  }
}

Wait polling(std::function<bool()> done) {
  return [done = std::move(done), start = std::chrono::steady_clock::now()](Duration most) {
    const auto end = std::chrono::steady_clock::now() + most;
    while (!done()) {
      const auto now = std::chrono::steady_clock::now();
      if (now >= end) return false;
      // A sleep adds about 100 µs, which is much to a short wait.
      now - start < 10ms ? std::this_thread::yield() : nap(50us);
    }
    return true;
  };
}

bool then(std::function<void()> more) {
  std::function<void()>& finish = suspended().back().finish;
  if (!finish) return false;
  finish = [first = std::move(finish), more = std::move(more)] {
    first();
    more();
  };
  return true;
}

bool resume() {
  if (suspended().empty()) fail(KP_ARGUMENT_ERROR, "this thread has no pending call");
  Suspended call = take_latest();
  const bool ends = call.finish != nullptr;
  go_on(std::move(call));
  return ends;
}

void abandon(uint64_t mark) {
  own_thread().next_limit = unlimited;
  while (own_thread().pending_calls > mark) take_latest();
}

}  // namespace kp::waits
