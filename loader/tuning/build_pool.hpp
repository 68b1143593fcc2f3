#pragma once

#include <exception>
#include <thread>

#include "tuning/candidate.hpp"

namespace kp {

/// Makes candidates' handles side by side, with a thread for each core that waits for a compiler.
class BuildPool : boost::noncopyable {
 public:
  using Make = std::function<std::shared_ptr<KernelHandle>(size_t configuration, const RunBuild&)>;

  /// Starts them in the order of `configurations`.
  BuildPool(std::vector<size_t> configurations, Make make);
  ~BuildPool() { stop(); }

  [[nodiscard]] bool has_built(size_t configuration) const { return slots_.at(configuration).done; }
  [[nodiscard]] size_t built_count() const { return built_count_; }
  [[nodiscard]] bool has_built_all() const { return built_count_ == order_.size(); }
  /// Of one that it has built. Throws what its build has thrown.
  [[nodiscard]] std::shared_ptr<KernelHandle> handle(size_t configuration) const;

  /// Stops the compilers, and waits for the threads.
  void stop();

 private:
  struct Slot {
    std::shared_ptr<KernelHandle> handle;
    std::exception_ptr failure;
    std::atomic<bool> done{false};
  };

  void work();
  void run_until_stopped(const std::function<void()>& build) const;

  std::vector<size_t> order_;
  Make make_;
  std::map<size_t, Slot> slots_;
  std::atomic<size_t> next_{0};
  std::atomic<size_t> built_count_{0};
  std::atomic<bool> stopped_{false};
  std::vector<std::thread> threads_;
};

}  // namespace kp
