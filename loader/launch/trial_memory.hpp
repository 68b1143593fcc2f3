#pragma once

#include "library/build.hpp"
#include "values/encoder.hpp"

namespace kp {

/// Lets a launch run again and again from the same start, and leave nothing changed. The buffers
/// that it writes get scratch copies, and its library's variables are put back.
class TrialMemory {
 public:
  /// With a null `build`, the launch reaches no variable.
  TrialMemory(std::span<const Use> uses, const std::shared_ptr<Build>& build, Stream& stream);

  [[nodiscard]] const Encoder::Substitutes& substitutes() const { return substitutes_; }

  /// Before a run, and after it.
  void refresh() const;
  void restore() const;

  /// What a run has left in the scratch copies and the variables.
  using Result = std::vector<std::pair<const Type*, std::vector<std::byte>>>;
  [[nodiscard]] Result read() const;

 private:
  struct Copy {
    SharedBuffer original;
    SharedBuffer copy;
  };

  /// For buffers that overlap, which do so in their copies too.
  void add_scratch(std::span<const Use> group, AddressRange range);

  Stream& stream_;
  Encoder::Substitutes substitutes_;
  std::vector<Copy> scratch_;
  std::vector<Copy> variables_;
};

}  // namespace kp
