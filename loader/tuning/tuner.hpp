#pragma once

#include "library/kernel_handle.hpp"
#include "tuning/report.hpp"

namespace kp {

/// What a kp_tuner stands for: a kernel's search space, and the winners of its searches.
class Tuner {
 public:
  static constexpr HandleKind handle_kind = HandleKind::tuner;

  struct Winner {
    std::weak_ptr<Revision> revision;
    const Device* device;
    std::optional<std::string> shapes;  ///< see shapes_key; none if it serves only one call
    std::shared_ptr<KernelHandle> handle;
    TuningReport report;
  };

  Tuner(std::shared_ptr<KernelHandle> kernel, const kp_search_space& space);

  [[nodiscard]] const KernelHandle& kernel() const { return *kernel_; }
  [[nodiscard]] const SearchSpace& space() const { return space_; }

  /// The number of the winner for the library's revision in service; 0 if there is none.
  uint64_t find(const Device& device, const std::string& shapes);
  /// Gives its number, and drops those of other revisions.
  uint64_t add(Winner winner);
  std::shared_ptr<const Winner> winner(uint64_t number);

 private:
  using Winners = std::map<uint64_t, std::shared_ptr<const Winner>>;

  std::shared_ptr<KernelHandle> kernel_;
  SearchSpace space_;
  SpinLock mutex_;
  Winners winners_;
  uint64_t last_number_ = 0;
};

}  // namespace kp
