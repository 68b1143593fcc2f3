#pragma once

#include <kernport/kernport.h>

#include <utility>

namespace kernport::detail {

/// Owns a loader's handle. It moves, and does not copy.
template <kp_status (*Release)(uint64_t)>
class Owner {
 public:
  explicit Owner(uint64_t handle) noexcept : handle_(handle) {}
  Owner(Owner&& other) noexcept
      : handle_(other.handle_), owned_(std::exchange(other.owned_, false)) {
    other.handle_ = 0;
  }
  Owner& operator=(Owner&& other) noexcept {
    Owner old(std::move(other));
    std::swap(handle_, old.handle_);
    std::swap(owned_, old.owned_);
    return *this;
  }
  ~Owner() { release(); }

  /// For calling kernport.h directly.
  [[nodiscard]] uint64_t handle() const noexcept { return handle_; }

 protected:
  /// The handle stays, so that the loader can say that it is stale.
  void release() noexcept {
    if (std::exchange(owned_, false)) Release(handle_);
  }

 private:
  uint64_t handle_;
  bool owned_ = true;
};

}  // namespace kernport::detail
