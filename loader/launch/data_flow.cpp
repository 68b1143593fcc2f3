#include "launch/data_flow.hpp"

#include <bitset>

namespace kp {
namespace {

/// One step in so many is kept in order with all others, which bounds the search.
constexpr size_t window = 2048;

bool conflict(const Step& a, const Step& b) {
  return std::ranges::any_of(a.uses, [&](const Use& one) {
    return std::ranges::any_of(b.uses, [&](const Use& other) {
      return (one.access.writes || other.access.writes) && one.region->overlaps(*other.region);
    });
  });
}

}  // namespace

Dependencies find_dependencies(const std::vector<Step>& steps, bool overlap) {
  Dependencies all(steps.size());
  // Since the last step that is in order with all: for each, those that it comes after.
  size_t first = 0;
  std::vector<std::bitset<window + 1>> ancestors;
  bool first_is_fence = false;
  for (size_t index = 0; index < steps.size(); ++index) {
    const Step& step = steps[index];
    const bool fence =
        !overlap || step.hides_uses || step.kind != Step::Kind::node || index - first == window;
    std::bitset<window + 1> own;
    for (size_t at = index - first; at-- > 0;) {
      if (own[at]) continue;
      if (!fence && !(at == 0 && first_is_fence) && !conflict(step, steps[first + at])) continue;
      all[index].push_back(first + at);
      own |= ancestors[at];
      own.set(at);
    }
    if (fence) {
      first = index;
      first_is_fence = true;
      ancestors.clear();
      own.reset();
    }
    ancestors.push_back(own);
  }
  return all;
}

}  // namespace kp
