#pragma once

#include "cpu/compile_unit.hpp"
#include "cpu/references.hpp"

namespace kp {

/// The CPU build of all the units. It never fails: a kernel that it cannot hold is blocked, with
/// the reason.
class CpuBuild {
 public:
  CpuBuild(Workspace& workspace, std::vector<Unit>& units);

  /// One object that shows nothing but the stubs, so that it links beside the GPU build of the
  /// same functions. None if no kernel runs on the CPU.
  Strings objects();

  /// After a failed link: blocks the kernels that need a symbol which the linker misses, or else
  /// all of them. False if none was left to block.
  bool retreat(const std::string& linker_output);

  [[nodiscard]] const FilesRead& files() const { return files_; }
  [[nodiscard]] bool repeatable() const { return repeatable_; }

 private:
  void block_unreachable();
  void block_all(const std::string& reason);
  bool run(const Strings& command);

  Workspace& workspace_;
  std::vector<Unit>& units_;
  fs::path merged_;
  std::optional<References> references_;
  Obstacles obstacles_;
  FilesRead files_;
  bool repeatable_ = true;
};

}  // namespace kp
