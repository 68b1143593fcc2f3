#include "backends/cpu/engine/core/read_ahead.hpp"

#include "backends/cpu/engine/core/copies.hpp"

namespace kp::engine {

Vector* ReadAhead::find(Tile& tile, const Addresses& all, uint32_t size, uint32_t& shift) {
  constexpr int most_credit = 8;
  if (is_valid_ && indices_ == all.vector && scale_ == all.scale && warps_ == tile.full_warps &&
      all.start - start_ <= length - size && (all.start - start_) % size == 0) {
    credit_ = std::min(credit_ + 1, most_credit);
  } else if (!refill(tile, all, size)) {
    return nullptr;
  }
  shift = static_cast<uint32_t>(all.start - start_) % 4 * 8;
  return words_[(all.start - start_) / 4];
}

bool ReadAhead::refill(Tile& tile, const Addresses& all, uint32_t size) {
  constexpr uint32_t misses_between_tries = 32;
  if (credit_ <= 0 && ++misses_ % misses_between_tries != 0) return false;
  if (!tile.memory.is_recent(all.end - size, length)) return false;
  credit_ = std::max(credit_ - 1, 0);
  std::array<uint32_t*, 4> out{};
  for (size_t i = 0; i < words_.size(); ++i) {
    if (!words_[i]) words_[i] = tile.pool.take(false);
    out[i] = words_[i]->words<uint32_t>();
  }
  with_simd([&] { copies::load_quads(tile, all, out); });
  ++all.vector->owners;
  tile.pool.release(std::exchange(indices_, all.vector));
  start_ = all.start;
  scale_ = all.scale;
  warps_ = tile.full_warps;
  return is_valid_ = true;
}

}  // namespace kp::engine
