#pragma once

#include "launch/call.hpp"
#include "launch/kernel_choice.hpp"
#include "launch/trial_memory.hpp"

namespace kp {

/// The right output of a search's candidates, and where each of them leaves its own.
class Reference {
 public:
  /// `call` has the buffers that `memory` has made copies of.
  Reference(Call& call, const TrialMemory& memory, double tolerance);

  [[nodiscard]] bool is_set() const { return is_set_; }
  /// Each sets it: to what a run has left, and as kp_search_expect.
  void take_result();
  void take_arrays(Arguments arrays);

  /// How a run's result differs from it, if it does.
  std::optional<std::string> difference();

  /// If the arguments hold the right result before a run, a candidate that skips elements would
  /// pass. These are then the copies that it must also be able to fill from zeros, unless they are
  /// inputs. Comes after TrialMemory::refresh.
  std::vector<SharedBuffer> outputs_to_clear();

 private:
  struct Output {
    std::string name;
    SharedBuffer place;
    std::vector<std::byte> right;
  };

  [[nodiscard]] Output expect(const kp_value& array) const;

  std::string kernel_;
  double tolerance_;
  bool is_set_ = false;
  std::vector<Output> outputs_;
  std::map<std::string, SharedBuffer> by_parameter_;  ///< null for an empty buffer
  std::set<SharedBuffer> variables_;
  std::vector<std::byte> result_;
};

}  // namespace kp
