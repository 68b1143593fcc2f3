#pragma once

#include "tuning/candidate.hpp"
#include "tuning/reference.hpp"

namespace kp {

/// Runs a search's candidates, each from the same start, and leaves the arguments and the library's
/// variables as they were.
class Trials : boost::noncopyable {
 public:
  /// A candidate that is ready to run.
  struct Runner {
    std::unique_ptr<Call> call;
    TrialMemory::Builds builds;  ///< that have the variables it may reach
  };

  /// `call` is of the first candidate that takes the arguments. It shows which of them are written,
  /// and what their host arrays become. `library` is what is being tuned.
  Trials(Call& call, Arguments arguments, BuildSet& library, Stream& stream, double tolerance);

  [[nodiscard]] Reference& reference() { return reference_; }

  /// Makes all the checks of a launch.
  [[nodiscard]] Runner prepare(const Contender& contender) const;
  /// Gives its seconds. `inspect` is called while its result is in place, and `cleared` is a
  /// scratch copy that is to start with zeros.
  double run(const Runner& runner, const std::function<void()>& inspect = {},
             const SharedBuffer& cleared = nullptr);

  /// See Reference::outputs_to_clear. The reference has been set.
  const std::vector<SharedBuffer>& outputs_to_clear();

 private:
  /// The arguments, with a buffer in the place of each host array.
  class Uploaded : boost::noncopyable {
   public:
    Uploaded(Encoder& encoder, Arguments arguments, Stream& stream);

    std::vector<kp_value> values;

   private:
    std::vector<std::shared_ptr<void>> handles_;
  };

  Stream& stream_;
  Uploaded arguments_;
  TrialMemory memory_;
  Reference reference_;
  std::optional<std::vector<SharedBuffer>> outputs_to_clear_;
};

}  // namespace kp
