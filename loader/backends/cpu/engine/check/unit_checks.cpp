// The checker's part in the steps that call a WarpFunction.
#include "backends/cpu/engine/check/checker.hpp"
#include "backends/cpu/engine/check/unwritten.hpp"

namespace kp::engine {
namespace {

using Role = Site::Role;

bool uses_mbarrier(Role role) { return role >= Role::mbarrier_init && role <= Role::copies_arrive; }

}  // namespace

/// A matrix may have unused rows, so only an operand that is poisoned in every lane counts.
Tag Checker::poison_of_warp(const Site& site, uint32_t warp) const {
  for (size_t i = 0; i < site.inputs; ++i) {
    const Register& given = tile_.slots[site.input_tag(i)];
    Tag all = all_bits;
    each_bit(given.vector ? tile_.active[warp] : 1,
             [&](uint32_t lane) { all &= tags::in_lane(given, warp * warp_size + lane); });
    if (tags::is_poison(all))
      return tags::in_lane(given, warp * warp_size + lowest_bit(tile_.active[warp]));
  }
  return 0;
}

void Checker::unit(const Site& site) {
  unit_.site = &site;
  unit_.context = reporter.context(site);
  unit_.sound_warps = 0;
  std::array<Tag, max_warps> poison{};
  each_bit(tile_.active.warps(), [&](uint32_t warp) {
    unit_.poison[warp] = poison[warp] = site.role == Role::matrix ? poison_of_warp(site, warp) : 0;
  });
  site.inner.run(tile_, &site.inner);
  std::pair<uint32_t, uint64_t> completed;
  for (const auto& [lane, address] : polled_) {
    if (Registers::in_lane(tile_.slots[site.output(0)], site.warp->widths[0], lane) == 0) continue;
    order.acquire(lane, address);
    const std::pair barrier{tile_.block_of(lane / warp_size), address};
    if (std::exchange(completed, barrier) != barrier) copies.complete_bound(barrier.first, address);
  }
  polled_.clear();
  each_bit(site.role == Role::matrix ? tile_.active.warps() : 0, [&](uint32_t warp) {
    order.sync_warp(warp, tile_.active[warp]);
    if (((unit_.sound_warps >> warp) & 1U) == 0) poison[warp] = unit_.poison[warp];
  });
  tag_unit_outputs(site, poison);
}

void Checker::tag_unit_outputs(const Site& site, std::span<const Tag> poison) {
  for (size_t i = 0; i < site.outputs; ++i) {
    const bool is_wide = site.warp->widths[i] == Width::wide;
    TagWriter out;
    if (site.role == Role::parameter_buffer) out.set(tile_, tile_.active, Instruments::unwatched);
    if (site.role == Role::supplied_call && is_wide) {
      tile_.active.each([&](uint32_t lane) {
        const uint64_t value = Registers::in_lane(tile_.slots[site.output(i)], Width::wide, lane);
        out.set(tile_, lane, origins.of_allocation(value));
      });
    }
    each_bit(tile_.active.warps(), [&](uint32_t warp) {
      each_bit(poison[warp] != 0 ? tile_.active[warp] : 0, [&](uint32_t lane) {
        out.set(tile_, warp * warp_size + lane, tags::computed_from(poison[warp], is_wide ? 8 : 4));
      });
    });
    out.write(tile_, site.output_tag(i));
  }
}

void Checker::accessed(uint32_t lane, ptx::Space space, uint64_t address, uint32_t size,
                       uint32_t alignment, bool writes) {
  const Site& site = *unit_.site;
  // Textures and surfaces keep to their own bounds.
  if (site.role == Role::other_unit) {
    if (writes) unwritten::fill(address, size, false);
    return;
  }
  const bool is_call = site.role >= Role::print;
  const size_t input = site.role == Role::async_copy && !writes ? 1 : 0;
  const Tag tag = is_call ? 0 : tags::in_lane(tile_.slots[site.input_tag(input)], lane);
  if (tags::is_poison(tag) && contents.use(tag, Contents::Use::address, unit_.context, lane))
    throw explained(lane);
  const Bounds::Verdict verdict =
      bounds.check({lane, tag, space, address, size, alignment, writes}, unit_.context);
  if (verdict.is_refused) throw explained(lane);
  if (!verdict.origin) return;
  LaneMask own;
  own.set(lane / warp_size, 1U << (lane % warp_size));
  Accesses piece{.site = &site,
                 .context = unit_.context,
                 .origin = verdict.origin,
                 .lanes = &own,
                 .writes = writes && site.role != Role::mbarrier_wait};
  for (uint32_t done = 0; done < size; done += piece.size) {
    piece.base = piece.low = verdict.address + done;
    piece.size = std::min(1U << std::countr_zero(piece.base | 16U), std::bit_floor(size - done));
    piece.high = piece.low + piece.size;
    unit_access(piece, lane);
  }
}

void Checker::unit_access(const Accesses& piece, uint32_t lane) {
  const Role role = piece.site->role;
  const uint32_t warp = lane / warp_size;
  const uint32_t word = std::min(piece.size, 4U);
  if (uses_mbarrier(role)) unit_.mbarrier = piece.generic_address(lane);
  if (role == Role::copies_arrive) copies.bind(lane, unit_.mbarrier);
  // A copy or a fill that a kernel asks for is done after the grid.
  if (role != Role::supplied_call) watch(piece);
  if (role == Role::async_copy && piece.writes) {
    unit_.destination = piece;
    if (finds_races_) copies.begin(piece);
  }
  if (uses_mbarrier(role) && role != Role::mbarrier_init) return;
  for (uint32_t offset = 0; offset < piece.size; offset += word) {
    if (piece.writes) {
      contents.write(piece, lane, offset, word,
                     role == Role::matrix ? tags::computed_from(unit_.poison[warp], word) : 0);
      continue;
    }
    const Tag tag = contents.read(piece, lane, offset, word);
    if (!tags::is_poison(tag)) {
      unit_.sound_warps |= 1U << warp;
    } else if (role == Role::print) {
      contents.use(tag, Contents::Use::print, piece.context, lane);
    } else if (role == Role::async_copy) {
      const auto at = static_cast<uint32_t>((piece.base + offset) % unit_.destination.size);
      contents.write(unit_.destination, lane, at, word, tag);
    } else {
      unit_.poison[warp] = tag;
    }
  }
}

}  // namespace kp::engine
