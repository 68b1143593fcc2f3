#include "device/borrowing.hpp"

#include <pthread.h>

#include <span>
#include <utility>

#include "support/spin_lock.hpp"
#include "support/thread_owned.hpp"

namespace kp {

namespace {

std::atomic<Borrower*> borrowers;

struct FreeAtThreadExit {
  ~FreeAtThreadExit() { std::exchange(own_thread().borrower, nullptr)->taken = false; }
};

/// A forked child has none of the other threads.
void forget_others() {
  Borrower* own = own_thread().borrower;
  borrowers = own;
  if (own) own->next = nullptr;
}

[[maybe_unused]] const int borrowers_fork_handler = pthread_atfork(nullptr, nullptr, forget_others);

}  // namespace

[[gnu::cold]] Borrower* Borrowing::take_borrower() {
  static const ThreadOwned<FreeAtThreadExit> at_exit;
  Borrower* found = borrowers;
  while (found && found->taken.exchange(true)) found = found->next;
  if (!found) {
    found = new Borrower;
    while (!borrowers.compare_exchange_weak(found->next, found)) {
    }
  }
  own_thread().borrower = found;
  at_exit.reset(new FreeAtThreadExit);
  return found;
}

[[gnu::cold]] void Borrowing::let_go(Borrower& borrower) {
  std::vector<std::shared_ptr<const void>> objects;
  {
    const std::scoped_lock guard(borrower.lock);
    objects.swap(borrower.retired);
  }
  const size_t count = objects.size();
  objects.clear();
  borrower.owed -= count;
}

void Borrowing::keep(std::shared_ptr<const void> object) {
  if (!kept_) kept_.reset(new decltype(kept_)::element_type);
  kept_->push_back(std::move(object));
}

void Borrowing::keep(Borrowed object) { keep(object.share(object.object)); }

void* Borrowing::keep(HandleKind kind, uint64_t handle) {
  const auto object = handles::find(kind, handle);
  keep(object);
  return object.get();
}

void Borrowing::end_early() {
  Borrowing* own = own_thread().borrower ? own_thread().borrower->active : nullptr;
  if (!own) return;
  for (const Borrowed& object : std::span(own->borrowed_).first(own->count_)) own->keep(object);
  own->end();
}

void Borrowing::retire(const std::shared_ptr<const void>& object) {
  for (Borrower* each = borrowers; each; each = each->next) {
    if (each->state == Borrower::idle) continue;
    const std::scoped_lock guard(each->lock);
    Borrower::State seen = Borrower::busy;
    if (!each->state.compare_exchange_strong(seen, Borrower::keeping) && seen == Borrower::idle)
      continue;
    each->retired.push_back(object);
    ++each->owed;
  }
}

void Borrowing::settle() {
  for (const Borrower* each = borrowers; each; each = each->next) {
    while (each != own_thread().borrower && each->owed > 0) nap(std::chrono::microseconds(20));
  }
}

}  // namespace kp
