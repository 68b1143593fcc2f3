#pragma once

#include "library/build.hpp"
#include "values/encoder.hpp"

namespace kp {

/// Lets a launch run again and again from the same start, and leave nothing changed. The buffers
/// that it writes get scratch copies, and its library's variables are put back.
class TrialMemory {
 public:
  using Builds = std::vector<std::shared_ptr<Build>>;
  struct Copy {
    SharedBuffer original;
    SharedBuffer copy;
    std::string name;  ///< of a variable
  };

  /// `builds` have the variables that the launch may reach, as BuildSet::variable_holders.
  TrialMemory(std::span<const Use> uses, const Builds& builds, Stream& stream);

  [[nodiscard]] const Encoder::Substitutes& substitutes() const { return substitutes_; }
  /// A run writes the copies of the first, and the originals of the second.
  [[nodiscard]] const std::vector<Copy>& scratch() const { return scratch_; }
  [[nodiscard]] const std::vector<Copy>& variables() const { return variables_; }

  /// Before a run, and after it.
  void refresh() const;
  void restore() const;

  /// What a run has left in the scratch copies and the variables.
  using Result = std::vector<std::pair<const Type*, std::vector<std::byte>>>;
  [[nodiscard]] Result read() const;

 private:
  /// For buffers that overlap, which do so in their copies too.
  void add_scratch(std::span<const Use> group, AddressRange range);
  void add_variable(const std::shared_ptr<Build>& build, Kernel& variable);

  Stream& stream_;
  Encoder::Substitutes substitutes_;
  std::vector<Copy> scratch_;
  std::vector<Copy> variables_;
};

}  // namespace kp
