#pragma once

#include <driver_types.h>

#include <memory>

#include "backends/cpu/runtime/stand_in.hpp"

namespace kp::runtime {

/// What a stream does once, and a graph's node each time. It has been checked when it is made.
class Work {
 public:
  explicit Work(cudaGraphNodeType its_type) : type(its_type) {}
  virtual ~Work() = default;

  /// May let go of the lock.
  virtual void run() const {}
  /// Whether it might end only after something that the host does later.
  [[nodiscard]] virtual bool may_wait_for_host() const { return false; }
  /// Whether it may run after its call has returned.
  [[nodiscard]] virtual bool can_be_deferred() const { return true; }

  /// Refuses work of another kind.
  template <class T>
  [[nodiscard]] const T& as() const {
    return pointee(dynamic_cast<const T*>(this));
  }

  cudaGraphNodeType type;
};

using WorkPtr = std::shared_ptr<const Work>;

struct HostFunction final : Work {
  explicit HostFunction(const cudaHostNodeParams& given)
      : Work(cudaGraphNodeTypeHost), parameters(given) {
    require(given.fn);
  }

  void run() const override {
    const Unlocked unlocked;
    parameters.fn(parameters.userData);
  }

  cudaHostNodeParams parameters;
};

}  // namespace kp::runtime
