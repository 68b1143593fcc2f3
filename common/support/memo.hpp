#pragma once

#include <map>
#include <mutex>

#include "support/spin_lock.hpp"

namespace kp {

/// Makes each value once, or at worst twice at once. No lock is held meanwhile, as that may be a
/// build.
template <class Key, class Value>
class Memo {
 public:
  template <class Make>
  const Value& get(const Key& key, Make make) {
    {
      const std::scoped_lock guard(lock_);
      if (const auto found = values_.find(key); found != values_.end()) return found->second;
    }
    Value made = make();  // if it is the second, it goes after the lock has
    const std::scoped_lock guard(lock_);
    return values_.try_emplace(key, std::move(made)).first->second;
  }

  std::map<Key, Value> all() { return (void(std::scoped_lock(lock_)), std::map(values_)); }

 private:
  SpinLock lock_;
  std::map<Key, Value> values_;
};

}  // namespace kp
