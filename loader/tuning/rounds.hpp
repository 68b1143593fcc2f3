#pragma once

#include <chrono>

#include "tuning/report.hpp"

namespace kp {

/// Says which candidate to time next, once all have been tried and no compiler runs. They take
/// turns, so that all meet the same noise, and each round keeps only those nearer to the fastest.
class Rounds {
 public:
  /// None when the fastest is known well enough.
  std::optional<size_t> next(const std::vector<Verdict>& verdicts);

 private:
  int begun_ = 0;
  std::vector<size_t> waiting_;
  std::chrono::steady_clock::time_point deadline_;
};

/// The index of the one with the least seconds.
size_t fastest(const std::vector<Verdict>& verdicts);

/// Whether a first run has taken longer than a cold start could explain.
bool is_clearly_slow(const Verdict& verdict, const std::vector<Verdict>& all);

}  // namespace kp
