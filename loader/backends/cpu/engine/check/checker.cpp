// The checker's part in loads, stores, atomics and synchronisation.
#include "backends/cpu/engine/check/checker.hpp"

#include "backends/cpu/engine/core/grid.hpp"

namespace kp::engine {

Checker::Checker(Tile& tile, CheckedLaunch& launch)
    : reporter(tile, launch),
      origins(tile),
      order(tile, launch.numbers, launch.releases),
      bounds(reporter, origins),
      contents(reporter, origins),
      races(reporter, order),
      copies(reporter, races),
      barriers(reporter),
      tile_(tile),
      finds_races_(reporter.is_on(Check::race)) {}

void Checker::started() {
  races.restart();
  copies.restart();
  origins.restart();
  order.restart();
  contents.restart();
  barriers.restart();
  bad_steps_ = 0;
}

void Checker::finished() { reporter.finish(); }

void Checker::entered(const Frame& callee, const LaneMask& lanes) { contents.enter(callee, lanes); }

void Checker::copied_local(uint32_t to, uint32_t from, uint32_t size, const LaneMask& lanes) {
  contents.copy_local(to, from, size, lanes);
}

void Checker::arrived(uint32_t warp, uint32_t barrier) { order.arrive(warp, barrier); }

void Checker::passed(uint32_t block, uint32_t barrier, uint32_t warps) {
  const bool is_whole = (tile_.live.warps() & tile_.warps_of(block) & ~warps) == 0;
  order.pass(barrier, is_whole ? 0 : warps);
  if (!is_whole) return;
  barriers.complete(block);
  order.sync_block(block);
  races.forget_shared(tile_.warps_of(block));
}

void Checker::all_passed() {
  races.forget_shared(all_bits);
  for (uint32_t block = 0; block < tile_.blocks; ++block) {
    barriers.complete(block);
    order.sync_block(block);
  }
}

void Checker::warp_synced(uint32_t warp, uint32_t lanes) { order.sync_warp(warp, lanes); }

void Checker::allocated(uint64_t address, uint64_t size) { races.forget_global(address, size); }

bool Checker::explains(const ThreadFault& fault, const Step* step) {
  if (fault.kind == Fault::Kind::interrupted) return true;
  const bool is_of_mask = step && (step->run == steps::meet || step->run == probes::shuffle_tags);
  if (!step || !reporter.is_on(Check::sync) || (fault.kind != Fault::Kind::deadlock && !is_of_mask))
    return false;
  Event event = reporter.launch.event_at(step->place, reporter.users_place(step->place),
                                         reporter.launch.numbers.of(tile_, fault.lane));
  event.action = "cannot go on";
  reporter.launch.add({.finding = {.kind = Check::sync,
                                   .event = std::move(event),
                                   .summary = std::string("a thread is stuck: ") + fault.what(),
                                   .count = 1},
                       .is_of_barrier = true});
  return true;
}

/// Says whether it has refused any, which are then in `refused_`.
template <class Visit>
bool Checker::each_group(const Site& site, bool writes, Visit visit) {
  Accesses all{.site = &site,
               .context = reporter.context(site),
               .lanes = &tile_.active,
               .size = site.inner.access.bytes(),
               .writes = writes};
  const auto tag = tags::common(tile_, tile_.slots[site.input_tag(0)]);
  if (!tag || tags::is_poison(*tag) || !bounds.check_all(all, *tag)) [[unlikely]]
    return each_group_by_lane(all, visit);
  if (all.origin->kind != Origin::Kind::unwatched) visit(all);
  return false;
}

template <class Visit>
bool Checker::each_group_by_lane(Accesses all, Visit visit) {
  const Site& site = *all.site;
  const Register& pointer = tile_.slots[site.input(0)];
  const Register& pointer_tags = tile_.slots[site.input_tag(0)];
  Vector* offsets = tile_.pool.take(false);
  LaneMask lanes;
  all.lanes = &lanes;
  all.scale = 1;
  all.indices = offsets->words<int32_t>();
  all.vector = offsets;
  all.stride = all.size;
  all.step = static_cast<int32_t>(all.size);
  all.is_linear = false;
  const auto finish_group = [&] {
    if (!lanes.empty() && all.origin->kind != Origin::Kind::unwatched) visit(all);
    lanes = {};
  };
  refused_ = {};
  tile_.active.each([&](uint32_t lane) {
    const Tag tag = tags::in_lane(pointer_tags, lane);
    const uint32_t bit = 1U << (lane % warp_size);
    const bool is_unusable =
        tags::is_poison(tag) && contents.use(tag, Contents::Use::address, all.context, lane);
    const auto [origin, is_refused, address] =
        is_unusable ? Bounds::Verdict{.is_refused = true}
                    : bounds.check({lane, tag, site.inner.access.space,
                                    address_in(pointer, site.inner, lane), all.size, site.alignment,
                                    all.writes},
                                   all.context);
    if (is_refused) refused_.add(lane / warp_size, bit);
    if (!origin) return;
    const auto offset = static_cast<int64_t>(address - all.base);
    if (lanes.empty() || origin != all.origin || offset != static_cast<int32_t>(offset)) {
      finish_group();
      all.origin = origin;
      all.base = all.low = all.high = address;
    }
    offsets->words<int32_t>()[lane] = static_cast<int32_t>(address - all.base);
    all.low = std::min(all.low, address);
    all.high = std::max(all.high, address + all.size);
    lanes.add(lane / warp_size, bit);
  });
  finish_group();
  tile_.pool.release(offsets);
  return !refused_.empty();
}

/// Looks for races, and does what comes before a strong access.
void Checker::watch(const Accesses& all) {
  if (!finds_races_ || all.origin->space == ptx::Space::local) return;
  // Cooperative groups keep their barriers and scratch there, and count on a warp's lockstep.
  const bool is_systems = all.is_shared() && all.high <= reserved_shared;
  if (!is_systems) {
    copies.check(all);
    races.check(all);
  }
  const Site& site = *all.site;
  const bool releases =
      all.writes && site.is_strong && (site.releases || order.has_fenced() || is_systems);
  const bool acquires =
      site.acquires && (!all.is_shared() || site.warp || releases || order.has_block_releases());
  if (!releases && !acquires) return;
  all.lanes->each([&](uint32_t lane) {
    const uint64_t address = all.generic_address(lane);
    const bool has_only_arrived = releases && order.release(lane, address, site);
    if (acquires && !has_only_arrived) polled_.emplace_back(lane, address);
  });
}

void Checker::count_bad_step() {
  constexpr uint32_t most_bad_steps = 1 << 16U;
  if (++bad_steps_ < most_bad_steps || !reporter.has_sightings()) return;
  reporter.launch.omit("the rest of the launch, which was ended since a bug may keep it in a loop");
  throw explained(tile_.active.first());
}

/// A thread whose access is refused gets zeros.
void Checker::do_step(const Site& site, bool has_refused) {
  if (!has_refused) [[likely]] {
    site.inner.run(tile_, &site.inner);
  } else {
    count_bad_step();
    const LaneMask all = tile_.active;
    const Width width = site.inner.access.width();
    const Register address = Registers::shared(tile_.slots[site.input(0)]);
    tile_.active.remove(refused_);
    const bool has_run = !tile_.active.empty();
    if (has_run) {
      tile_.note_active();
      site.inner.run(tile_, &site.inner);
    }
    tile_.active = all;
    tile_.note_active();
    // The step may have shortened the addresses of the threads that it saw.
    const bool is_overwritten =
        std::count(&site.slots[0], &site.slots[site.outputs], site.input(0)) > 0;
    tile_.pool.release(is_overwritten ? address.vector
                                      : std::exchange(tile_.slots[site.input(0)], address).vector);
    for (size_t i = 0; i < site.outputs; ++i) {
      Vector* out =
          tile_.spelt_out(has_run ? tile_.slots[site.output(i)] : Register(), width, all.warps());
      refused_.each([&](uint32_t lane) {
        if (width == Width::wide) {
          out->words<uint64_t>()[lane] = 0;
        } else {
          out->words<uint32_t>()[lane] = 0;
        }
      });
      tile_.write(site.output(i), Registers::plain(out), width);
    }
  }
  for (const auto& [lane, address] : polled_) order.acquire(lane, address);
  polled_.clear();
}

void Checker::load(const Site& site) {
  std::array<TagWriter, 4> out;
  do_step(site, each_group(site, false, [&](const Accesses& all) {
            watch(all);
            contents.load(all, std::span(out).first(site.outputs));
          }));
  for (size_t i = 0; i < site.outputs; ++i) out[i].write(tile_, site.output_tag(i));
}

void Checker::store(const Site& site) {
  std::array<Register, 4> in;
  for (size_t i = 1; i < site.inputs; ++i) in[i - 1] = tile_.slots[site.input_tag(i)];
  do_step(site, each_group(site, true, [&](const Accesses& all) {
            contents.store(all, std::span(in).first(site.inputs - 1));
            watch(all);
          }));
}

void Checker::atomic(const Site& site) {
  const std::array in{tile_.slots[site.input_tag(1)], tile_.slots[site.input_tag(2)]};
  TagWriter out;
  do_step(site, each_group(site, true, [&](const Accesses& all) {
            contents.update(all, in, out);
            watch(all);
          }));
  out.write(tile_, site.output_tag(0));
}

namespace probes {

const Step* load(Tile& tile, const Step* step) {
  Checker::of(tile).load(step->details<Site>());
  return step + 1;
}

const Step* store(Tile& tile, const Step* step) {
  Checker::of(tile).store(step->details<Site>());
  return step + 1;
}

const Step* atomic(Tile& tile, const Step* step) {
  Checker::of(tile).atomic(step->details<Site>());
  return step + 1;
}

const Step* unit(Tile& tile, const Step* step) {
  Checker::of(tile).unit(step->details<Site>());
  return step + 1;
}

const Step* tag_parameter(Tile& tile, const Step* step) {
  const uint64_t value =
      Registers::in_lane(tile.slots[step->slots[1]], Width::wide, tile.active.first());
  tile.write(step->slots[0],
             {Checker::of(tile).origins.of_parameter(static_cast<uint32_t>(step->number), value)},
             Width::narrow);
  return step + 1;
}

const Step* tag_local(Tile& tile, const Step* step) {
  const auto variable = static_cast<uint32_t>(step->number);
  tile.write(step->slots[0], {Checker::of(tile).origins.of_local(variable, tile.frame->local_base)},
             Width::narrow);
  return step + 1;
}

const Step* decide(Tile& tile, const Step* step) {
  const Register& condition = tile.slots[step->slots[0]];
  if (tags::common(tile, condition) == 0U) [[likely]]
    return step + 1;
  Checker& checker = Checker::of(tile);
  const uint32_t context = checker.reporter.context(step->details<Site>());
  bool is_reported = false;
  tile.active.each([&](uint32_t lane) {
    if (const Tag tag = tags::in_lane(condition, lane); tags::is_poison(tag))
      is_reported |= checker.contents.use(tag, Contents::Use::branch, context, lane);
  });
  if (is_reported) checker.count_bad_step();
  return step + 1;
}

const Step* before_barrier(Tile& tile, const Step* step) {
  Checker::of(tile).barriers.arrive(step->details<Site>());
  return step + 1;
}

const Step* pass_by(Tile& tile, const Step* step) {
  Checker::of(tile).barriers.pass_by(step->details<Site>());
  return step + 1;
}

const Step* skip_to_end(Tile& tile, const Step* step) {
  Checker::of(tile).barriers.skip_to_end(step->details<Site>());
  return step + 1;
}

const Step* fence(Tile& tile, const Step* step) {
  Checker::of(tile).order.fence(tile.active, step->details<Site>().is_block_scoped);
  return step + 1;
}

const Step* commit_copies(Tile& tile, const Step* step) {
  tile.active.each([&](uint32_t lane) { Checker::of(tile).copies.commit(lane); });
  return step + 1;
}

const Step* await_copies(Tile& tile, const Step* step) {
  tile.active.each([&](uint32_t lane) {
    Checker::of(tile).copies.await(lane, static_cast<uint32_t>(step->number));
  });
  return step + 1;
}

}  // namespace probes
}  // namespace kp::engine
