#pragma once

#include "device/check_scope.hpp"
#include "launch/frame.hpp"
#include "library/kernel.hpp"

/// A call on the CPU device, with the engine's checker watching it.
namespace kp {

/// What a report calls a parameter.
std::string parameter_label(const Signature& signature, size_t index);

/// The pointers among a call's arguments, in structs too, with the buffers that they were given.
std::vector<CheckedPointer> pointers_in(const Signature& signature, Frame& frame);

/// Whether what `launcher` starts on the CPU is a kernel that the engine does not run.
inline bool lacks_ptx(const Launcher& launcher) {
  return !launcher.signature().host && !launcher.ready().function;
}
inline constexpr const char* no_ptx_reason =
    "its CPU code is a version 1 build or a hand-written stub, and not PTX. Load its source, or "
    "build that with `kernport build --check`";

class CheckedLaunch {
 public:
  /// `launcher` is for a CPU device.
  CheckedLaunch(const Launcher& launcher, checking::Checks checks,
                std::vector<CheckedPointer> pointers);

  /// `phrase` says what cannot be checked.
  void omit(const std::string& phrase) { scope_.report.omit(phrase); }
  /// Fails as a launch does; but with a CheckError if there has been a finding before that.
  void run(const Launch& launch);
  /// Fails with a CheckError if there is a finding. Else tells on stderr, once for each kernel,
  /// what could not be checked.
  void finish() const;

  /// Each is for after the run.
  [[nodiscard]] size_t checked_kernels() const { return scope_.launches; }
  [[nodiscard]] bool ran_unchecked_kernel() const {
    return scope_.ran_fibers || lacks_ptx(launcher_);
  }
  /// As kp_last_check has it.
  [[nodiscard]] std::string json() const;

 private:
  void omit_for_build();
  void raise_findings(const std::string& fault) const;

  const Launcher& launcher_;
  checking::Checks checks_;
  CheckScope scope_;
};

}  // namespace kp
