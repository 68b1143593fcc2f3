#pragma once

#include "targets/compile_unit.hpp"

namespace kp {

/// The CPU build of all the units. It never fails: a kernel that it cannot hold is blocked, with
/// the reason.
class CpuBuild {
 public:
  CpuBuild(Workspace& workspace, std::vector<Unit>& units);

  /// One object that shows nothing but the stubs, so that it links beside the GPU build of the
  /// same functions. None if no kernel runs on the CPU.
  Strings objects();

  /// Blocks the functions that the link would complete with the GPU build's host code.
  void block_borrowing(const Strings& gpu_objects);

  /// After a failed link: these block the kernels that need a symbol which the linker missed, and
  /// all of them. False if there was none to block.
  bool block_missing(const std::string& linker_output);
  bool give_up(const std::string& linker_output);

  [[nodiscard]] const FilesRead& files() const { return files_; }
  [[nodiscard]] const Strings& notes() const { return notes_; }
  [[nodiscard]] bool repeatable() const { return repeatable_; }

 private:
  void block_uninterpreted(const std::vector<CpuUnit>& built);
  void block_all(const std::string& reason);
  bool succeeded(const ProcessResult& result);

  Workspace& workspace_;
  std::vector<Unit>& units_;
  fs::path merged_;
  Strings additions_;  ///< the thunks, and what a check build adds
  FilesRead files_;
  Strings notes_;
  bool repeatable_ = true;
};

}  // namespace kp
