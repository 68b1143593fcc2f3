#include "backends/cpu/engine/check/clock.hpp"

#include <array>
#include <bit>

namespace kp::engine {

struct Clock::Node {
  uint64_t prefix;  ///< a leaf's key
  uint64_t bit;     ///< the highest in which its keys differ; 0 for a leaf
  uint32_t time;
  std::array<std::shared_ptr<const Node>, 2> sides;
};

namespace {

using Tree = std::shared_ptr<const Clock::Node>;

uint64_t above(uint64_t key, uint64_t bit) { return key & ~(2 * bit - 1); }

Tree branch_of(uint64_t prefix, uint64_t bit, std::array<Tree, 2> sides) {
  return std::make_shared<const Clock::Node>(Clock::Node{prefix, bit, 0, std::move(sides)});
}

Tree joined(const Tree& a, const Tree& b) {
  if (!a || !b || a == b) return a ? a : b;
  if (a->bit < b->bit) return joined(b, a);
  std::array<Tree, 2> sides;
  if (a->bit == b->bit && a->prefix == b->prefix) {
    if (a->bit == 0) return a->time >= b->time ? a : b;
    sides = {joined(a->sides[0], b->sides[0]), joined(a->sides[1], b->sides[1])};
    if (sides == b->sides) return b;
  } else if (a->bit > b->bit && above(b->prefix, a->bit) == a->prefix) {
    sides = a->sides;
    Tree& side = sides[(b->prefix & a->bit) != 0 ? 1 : 0];
    side = joined(side, b);
  } else {
    const uint64_t bit = std::bit_floor(a->prefix ^ b->prefix);
    return branch_of(above(a->prefix, bit), bit,
                     (a->prefix & bit) == 0 ? std::array{a, b} : std::array{b, a});
  }
  return sides == a->sides ? a : branch_of(a->prefix, a->bit, std::move(sides));
}

}  // namespace

Clock::Clock(uint64_t key, uint32_t time)
    : root_(std::make_shared<const Node>(Node{key, 0, time, {}})) {}

uint32_t Clock::time_of(uint64_t key) const {
  const Node* node = root_.get();
  while (node && node->bit != 0) node = node->sides[(key & node->bit) != 0 ? 1 : 0].get();
  return node && node->prefix == key ? node->time : 0;
}

void Clock::join(const Clock& other) {
  if (other.root_ && other.root_ != root_) root_ = joined(root_, other.root_);
}

}  // namespace kp::engine
