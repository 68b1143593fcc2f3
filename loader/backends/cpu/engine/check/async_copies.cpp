#include "backends/cpu/engine/check/async_copies.hpp"

#include <fmt/format.h>

#include "backends/cpu/engine/check/bounds.hpp"
#include "backends/cpu/engine/core/grid.hpp"

namespace kp::engine {

void AsyncCopies::restart() {
  if (std::exchange(in_flight_, 0) == 0) return;
  std::ranges::fill(words_, Word());
  for (Thread& thread : threads_) thread.copies.clear();
}

std::span<AsyncCopies::Word> AsyncCopies::words(uint32_t lane, uint64_t address, uint32_t size) {
  const size_t of_block = (tile_.grid->shared_end + 3) / 4;
  words_.resize(of_block * tile_.grid->tile_blocks);
  return {&words_[tile_.block_of(lane / warp_size) * of_block + address / 4], (size + 3) / 4};
}

void AsyncCopies::begin(const Accesses& write) {
  const uint32_t lane = write.lanes->first();
  threads_.resize(max_lanes);
  threads_[lane].copies.push_back({write, threads_[lane].group});
  for (Word& word : words(lane, write.base, write.size))
    word = {write.context, static_cast<uint16_t>(lane), static_cast<uint16_t>(word.copies + 1)};
  ++in_flight_;
}

/// From now on it counts as an ordinary write of its thread.
void AsyncCopies::stamp(uint32_t lane, Accesses write) {
  LaneMask own;
  own.set(lane / warp_size, 1U << (lane % warp_size));
  write.lanes = &own;
  races_.check(write);
}

void AsyncCopies::complete(uint32_t lane, const Copy& copy) {
  for (Word& word : words(lane, copy.write.base, copy.write.size)) --word.copies;
  --in_flight_;
  if (copy.barrier == 0) stamp(lane, copy.write);
}

void AsyncCopies::await(uint32_t lane, uint32_t groups) {
  if (in_flight_ == 0) return;
  auto& [group, copies] = threads_[lane];
  for (; !copies.empty() && group - copies.front().group > groups; copies.pop_front())
    complete(lane, copies.front());
}

/// The stamps come now, so that the thread's arrival releases them.
void AsyncCopies::bind(uint32_t lane, uint64_t barrier) {
  if (in_flight_ == 0) return;
  for (Copy& copy : threads_[lane].copies) {
    if (copy.barrier != 0) continue;
    copy.barrier = barrier;
    stamp(lane, copy.write);
  }
}

void AsyncCopies::complete_bound(uint32_t block, uint64_t barrier) {
  const uint32_t lanes = tile_.block_warps * warp_size;
  for (uint32_t lane = block * lanes; in_flight_ > 0 && lane < (block + 1) * lanes; ++lane) {
    std::erase_if(threads_[lane].copies, [&](const Copy& copy) {
      if (copy.barrier == barrier) complete(lane, copy);
      return copy.barrier == barrier;
    });
  }
}

void AsyncCopies::check_each(const Accesses& all) {
  all.lanes->each([&](uint32_t lane) {
    const auto own = words(lane, all.address(lane), all.size);
    const auto word = std::ranges::find_if(own, &Word::copies);
    if (word == own.end() || !reporter_.wants(Check::race, all.context) ||
        !reporter_.wants(Check::race, word->context))
      return;
    const auto describe = [&] {
      const std::string element = all.origin->element_text(all.address(lane), all.size);
      return Sighting{
          .finding = {.what = all.origin->name,
                      .event = reporter_.event(all.context, lane,
                                               action_text(*all.site, all.writes, element)),
                      .other = reporter_.event(
                          word->context, word->lane,
                          action_text(reporter_.launch.site_of(word->context), true, element)),
                      .summary = fmt::format("{} is used while a copy to it is in flight", element),
                      .remedy = "Wait for the copy first. A barrier alone does not.",
                      .index = all.origin->index_of(all.address(lane), all.size)},
          .is_in_shared = true};
    };
    reporter_.report({Check::race, all.context, word->context, ~all.origin->name_hash},
                     reporter_.launch.numbers.of(tile_, lane), 1, describe);
  });
}

}  // namespace kp::engine
