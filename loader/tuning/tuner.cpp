#include "tuning/tuner.hpp"

#include "support/error.hpp"

namespace kp {
namespace {

bool is_same_revision(const std::weak_ptr<Revision>& one, const std::weak_ptr<Revision>& other) {
  return !one.owner_before(other) && !other.owner_before(one);
}

}  // namespace

Tuner::Tuner(std::shared_ptr<KernelHandle> kernel, const kp_search_space& space)
    : kernel_(std::move(kernel)), space_(space, kernel_->name()) {
  const auto revision = kernel_->library().current();
  if (!space_.needs_builds() || revision->builds().source()) return;
  fail(KP_ARGUMENT_ERROR,
       "{}: tuning over defines or template arguments needs source, and {} is built already. Load "
       "its .cu file.",
       kernel_->name(), revision->label());
}

uint64_t Tuner::find(const Device& device, const std::string& shapes) {
  const std::weak_ptr<Revision> revision = kernel_->library().current();
  const std::scoped_lock guard(mutex_);
  for (const auto& [number, each] : winners_) {
    if (each->device == &device && each->shapes == shapes &&
        is_same_revision(each->revision, revision))
      return number;
  }
  return 0;
}

uint64_t Tuner::add(Winner winner) {
  const auto added = std::make_shared<const Winner>(std::move(winner));
  Winners dropped;  // their code is unloaded after the lock has gone
  const std::scoped_lock guard(mutex_);
  for (auto next = winners_.begin(); next != winners_.end();) {
    const auto each = next++;
    if (!each->second->shapes || !is_same_revision(each->second->revision, added->revision))
      dropped.insert(winners_.extract(each));
  }
  winners_[++last_number_] = added;
  return last_number_;
}

std::shared_ptr<const Tuner::Winner> Tuner::winner(uint64_t number) {
  const std::scoped_lock guard(mutex_);
  if (const auto found = winners_.find(number); found != winners_.end()) return found->second;
  fail(KP_ARGUMENT_ERROR, "the tuner of {} has no winner {}, or a later search has replaced it",
       kernel_->name(), number);
}

}  // namespace kp
