#include "backends/cpu/engine/check/memory_tags.hpp"

#include "backends/cpu/engine/core/grid.hpp"

namespace kp::engine {
namespace {

/// Gives `visit` each index of 64 bits in a range of bits, and those of them that are in it.
template <class Visit>
void each_mask(size_t first, size_t end, Visit visit) {
  for (size_t index = first / 64; index * 64 < end; ++index) {
    uint64_t mask = index == first / 64 ? ~uint64_t{0} << (first % 64) : ~uint64_t{0};
    if (end - index * 64 < 64) mask &= (uint64_t{1} << (end % 64)) - 1;
    visit(index, mask);
  }
}

}  // namespace

void LocalTags::set(uint64_t word, const LaneMask& lanes, Tag tag) {
  Row& own = row(word);
  if (tag == own.common) {
    own.holders.add(lanes);
    return;
  }
  if (!tile_.live.is_within(lanes)) {
    own.others.resize(lane_count());
    each_bit(own.holders.warps(), [&](uint32_t warp) {
      const uint32_t kept = own.holders[warp] & ~lanes[warp] & tile_.live[warp];
      if (kept == 0) return;
      Tag* out = &own.others[size_t{warp} * warp_size];
      const Tag old = own.common;
      KP_INDEPENDENT_LANES
      for (size_t lane = 0; lane < warp_size; ++lane)
        out[lane] = (kept & lanes::bits[lane]) != 0 ? old : out[lane];
    });
  }
  own.common = tag;
  own.holders = lanes;
}

void LocalTags::set(uint64_t word, uint32_t lane, Tag tag) {
  Row& own = row(word);
  const uint32_t bit = 1U << (lane % warp_size);
  if (tag == own.common) {
    own.holders.add(lane / warp_size, bit);
    return;
  }
  own.others.resize(lane_count());
  own.others[lane] = tag;
  own.holders.remove(lane / warp_size, bit);
}

SharedTags::SharedTags(const Tile& tile)
    : tile_(tile), block_words_(aligned((tile.grid->shared_end + 3) / 4, 64)) {
  for (uint32_t warp = 0; warp < max_warps; ++warp)
    starts_[warp] = tile.block_of(warp) * block_words_;
  tagged_.resize(block_words_ * tile.grid->tile_blocks / 64);
  listed_ = tagged_;
}

void SharedTags::restart() {
  std::ranges::fill(tagged_, ~uint64_t{0});
  std::ranges::fill(listed_, 0);
  for (size_t block = 0; block < tile_.blocks; ++block)
    std::fill_n(&tagged_[block * block_words_ / 64], reserved_shared / 4 / 64, 0);
}

bool SharedTags::any_in(const LaneMask& lanes, uint64_t low, uint64_t high) const {
  uint64_t any = 0;
  for (uint32_t left = lanes.warps(); left != 0;) {
    const size_t start = starts_[lowest_bit(left)];
    each_mask(start + low / 4, start + (high + 3) / 4,
              [&](size_t index, uint64_t mask) { any |= tagged_[index] & mask; });
    left &= ~(all_bits >> (max_warps - tile_.block_warps)
                              << (start / block_words_ * tile_.block_warps));
  }
  return any != 0;
}

bool SharedTags::any_at(const Accesses& all) const {
  const uint64_t words = (uint64_t{1} << ((all.size + 3) / 4)) - 1;
  for (uint32_t left = all.lanes->warps(); left != 0; left &= left - 1) {
    const uint32_t warp = lowest_bit(left);
    const uint64_t* own = &tagged_[starts_[warp] / 64];
    uint64_t any = 0;
    each_bit((*all.lanes)[warp], [&](uint32_t lane) {
      const uint64_t word = all.address(warp * warp_size + lane) / 4;
      any |= own[word / 64] >> (word % 64);
    });
    if ((any & words) != 0) return true;
  }
  return false;
}

void SharedTags::set(uint64_t word, uint32_t lane, Tag tag) {
  const size_t index = starts_[lane / warp_size] + word;
  const uint64_t bit = uint64_t{1} << (index % 64);
  if (tag == 0) {
    tagged_[index / 64] &= ~bit;
    return;
  }
  tags_.resize(tagged_.size() * 64);
  tags_[index] = tag;
  tagged_[index / 64] |= bit;
  listed_[index / 64] |= bit;
}

void SharedTags::clear(uint64_t word, uint32_t lane, uint32_t count) {
  const size_t first = starts_[lane / warp_size] + word;
  if (count == 1) {
    tagged_[first / 64] &= ~(uint64_t{1} << (first % 64));
    return;
  }
  each_mask(first, first + count, [&](size_t index, uint64_t mask) { tagged_[index] &= ~mask; });
}

}  // namespace kp::engine
