#include "tuning/rounds.hpp"

#include <algorithm>

namespace kp {
namespace {

constexpr int fewest_rounds = 3;
constexpr int most_rounds_of_a_search = 20;
constexpr std::chrono::seconds time_for_rounds(1);

/// The most seconds with which a candidate takes part in a round. The first is generous, since the
/// earlier runs had compilers beside them.
double limit_for(int round, double best) {
  return round == 0 ? 2 * best + 1e-3 : (1 + std::max(0.05, 0.5 / round)) * best + 2e-6;
}

}  // namespace

size_t fastest(const std::vector<Verdict>& verdicts) {
  return static_cast<size_t>(std::ranges::min_element(verdicts, {}, &Verdict::seconds) -
                             verdicts.begin());
}

bool is_clearly_slow(const Verdict& verdict, const std::vector<Verdict>& all) {
  return verdict.seconds > 3 * all[fastest(all)].seconds + 10e-3;
}

std::optional<size_t> Rounds::next(const std::vector<Verdict>& verdicts) {
  if (waiting_.empty()) {
    const auto now = std::chrono::steady_clock::now();
    if (begun_ == 0) deadline_ = now + time_for_rounds;
    if (begun_ == most_rounds_of_a_search || (begun_ >= fewest_rounds && now > deadline_))
      return std::nullopt;
    const double limit = limit_for(begun_++, verdicts[fastest(verdicts)].seconds);
    for (size_t index = 0; index < verdicts.size(); ++index) {
      if (verdicts[index].status == Verdict::Status::ok && verdicts[index].seconds <= limit)
        waiting_.push_back(index);
    }
    if (waiting_.size() < 2) return std::nullopt;
  }
  const size_t index = waiting_.back();
  waiting_.pop_back();
  return index;
}

}  // namespace kp
