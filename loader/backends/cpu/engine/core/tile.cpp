// Which of a tile's threads run next.
#include "backends/cpu/engine/core/tile.hpp"

#include <fmt/ranges.h>

#include <algorithm>

#include "backends/cpu/engine/core/grid.hpp"

namespace kp::engine {
namespace {

/// Steps in loops between two looks at whether the launch has been stopped.
constexpr int64_t tank = 1 << 14;
/// A loop gives way at last even if nothing shows that it waits: after so many tanks or polls.
constexpr uint32_t tanks_in_a_turn = 1 << 12;
constexpr uint32_t polls_in_a_turn = 1 << 10;
/// How often spinning threads get another turn before another tile does.
constexpr int turns_before_giving_way = 4;

/// What a call takes of the stack even if its function has no variable.
constexpr uint32_t return_bytes = 16;

struct Stopped : std::exception {};

uintptr_t position(const Step* step) { return reinterpret_cast<uintptr_t>(step); }

void add_needs(Frame& frame, const Step* step) {
  const uint64_t* bits = frame.routine->needed.data() + step->needed;
  for (size_t word = 0; word < frame.needed.size(); ++word) frame.needed[word] |= bits[word];
}

/// Those inside a call come after those that have yet to make it, which can then join them.
Frame::Waiting& waiting_at(Frame& frame, const Step* step, const Routine* callee) {
  auto at = frame.waiting.end();
  for (; at != frame.waiting.begin(); --at) {
    Frame::Waiting& before = at[-1];
    if (before.step == step && (before.callee ? before.callee->routine : nullptr) == callee)
      return before;
    if (before.step > step || (before.step == step && !callee)) break;
  }
  return *frame.waiting.insert(at, {step, {}, nullptr});
}

}  // namespace

std::string Place::text() const {
  if (file.empty()) return fmt::format("line {} of its PTX", line);
  if (outer_file.empty()) return fmt::format("{}:{}", file, line);
  return fmt::format("{}:{}, inlined at {}:{}", file, line, outer_file, outer_line);
}

void Tile::prepare(Grid& launched, uint32_t core) {
  observer.reset();
  grid = &launched;
  core_ = core;
  const uint32_t threads = grid->block_threads;
  block_warps = (threads + warp_size - 1) / warp_size;
  all = blocked = resting_ = {};
  for (uint32_t warp = 0; warp < block_warps * grid->tile_blocks; ++warp) {
    const uint32_t left = threads - warp % block_warps * warp_size;
    all.set(warp, left >= warp_size ? all_bits : (1U << left) - 1);
  }
  const uint32_t lanes = block_warps * grid->tile_blocks * warp_size;
  pool.restart(lanes);
  memo.restart(grid->has_many_tiles);
  memory.prepare(*this, lanes);
  meetings.restart();
  lasting_ = {};
  read_ahead = {};
  root_ = new_frame(grid->code.routines.front());
  root_->register_bytes = root_->routine->register_bytes;
  fuel_ = tank;
  slots = root_->slots.data();
  needed = nullptr;
  active = all;
  note_active();
  if (grid->observe) observer = grid->observe(*this);
  for (const Step& step : root_->routine->prologue) step.run(*this, &step);
}

void Tile::start(uint64_t first, uint32_t count) {
  first_block_ = first;
  first_index_ = grid->block_at(first);
  blocks = count;
  live = all;
  for (uint32_t warp = count * block_warps; warp < grid->tile_blocks * block_warps; ++warp)
    live.set(warp, 0);
  barriers.restart();
  read_ahead.forget();
  if (grid->code.uses_reserved_shared) memory.clear_reserved();
  polled_ = refuellings_ = polls_ = 0;
  frame = root_;
  frame->local_top = frame->routine->local_bytes;
  is_new_ = true;
  if (observer) observer->started();
}

Tile::State Tile::run() {
  const Step* step = nullptr;
  try {
    if (is_new_ && frame->local_top > 0) memory.reserve_local(*frame, 0);
    for (int turns = 0; !live.empty();) {
      step = std::exchange(is_new_, false) ? activate_all() : choose();
      if (step) {
        do step = step->run(*this, step);
        while (position(step) < limit_);
        if (step != nowhere()) park(step, active);
        continue;
      }
      const bool released = barriers.settle(*this);
      if (meetings.settle(*this) || released) continue;
      if (resting_.empty()) refuse_deadlock(step);
      blocked.remove(std::exchange(resting_, {}));
      if (++turns == turns_before_giving_way) return State::spinning;
    }
    memo.stop_learning();
    return State::finished;
  } catch (const ThreadFault& fault) {
    if (observer && observer->explains(fault, step)) {
      grid->stop();
    } else {
      grid->fail({fault.kind, describe(fault, step)});
    }
  } catch (const Stopped&) {  // NOLINT(bugprone-empty-catch): the grid knows why
  }
  return State::stopped;
}

/// The earliest threads that can move, in this frame or the nearest one; null if there are none.
const Step* Tile::choose() {
  while (true) {
    size_t left = frame->waiting.size();
    while (left > 0 && frame->waiting[left - 1].lanes.is_within(blocked)) --left;
    if (left > 0 && !frame->waiting[left - 1].callee) return activate(left - 1);
    if (left == 0 && !frame->caller) return nullptr;
    frame = left > 0 ? frame->waiting[left - 1].callee : frame->caller;
  }
}

const Step* Tile::activate_all() {
  if (mask_id != 0 || blocks != grid->tile_blocks) {
    active = live;
    note_active();
  }
  slots = frame->slots.data();
  needed = nullptr;
  limit_ = position(nowhere());
  return frame->routine->steps.data();
}

const Step* Tile::activate(size_t index) {
  auto& waiting = frame->waiting;
  const Step* step = waiting[index].step;
  active = waiting[index].lanes;
  active.remove(blocked);
  if (!blocked.empty()) waiting[index].lanes.remove(active);
  if (blocked.empty() || waiting[index].lanes.empty())
    waiting.erase(waiting.begin() + static_cast<ptrdiff_t>(index));
  note_active();
  slots = frame->slots.data();
  needed = waiting.empty() ? nullptr : frame->needed.data();
  if (needed) std::ranges::fill(frame->needed, 0);
  limit_ = position(nowhere());
  for (const Frame::Waiting& others : waiting) {
    add_needs(*frame, others.callee ? others.step + 1 : others.step);
    if (!others.lanes.is_within(blocked)) limit_ = position(others.step);
  }
  return step;
}

void Tile::park(const Step* step, const LaneMask& lanes) {
  waiting_at(*frame, step, nullptr).lanes.add(lanes);
}

bool Tile::split(const Step* step, const LaneMask& lanes) {
  park(step, lanes);
  if (!needed) std::ranges::fill(frame->needed, 0);
  needed = frame->needed.data();
  add_needs(*frame, step);
  if (!lanes.is_within(blocked)) limit_ = std::min(limit_, position(step));
  active.remove(lanes);
  if (active.empty()) return false;
  note_active();
  return true;
}

void Tile::gather(const Step* step, const LaneMask& among) {
  for (size_t index = 0; index < frame->waiting.size(); ++index) {
    Frame::Waiting& waiting = frame->waiting[index];
    if (waiting.step != step || waiting.callee) continue;
    blocked.remove(waiting.lanes.among(among));
    waiting.lanes.add(active);
    activate(index);
    return;
  }
}

Frame* Tile::new_frame(const Routine& routine) {
  if (auto& spare = spare_frames_[&routine]; !spare.empty()) {
    Frame* found = spare.back();
    spare.pop_back();
    return found;
  }
  Frame& made = frames_.emplace_back();
  made.routine = &routine;
  made.slots.reserve(routine.initial.size());
  for (const uint64_t value : routine.initial) made.slots.push_back({value});
  made.needed.resize(routine.slot_words);
  return &made;
}

void Tile::enter(const Step* step, const Routine& callee, const LaneMask& lanes) {
  fuel_ -= static_cast<int64_t>(callee.steps.size());
  if (fuel_ <= 0 && grid->is_stopped()) throw Stopped();
  Frame::Waiting& inside = waiting_at(*frame, step, &callee);
  inside.lanes.add(lanes);
  if (!inside.callee) {
    Frame& made = *(inside.callee = new_frame(callee));
    made.caller = frame;
    made.call = step;
    made.local_base = aligned(frame->local_top, callee.local_alignment);
    made.local_top = made.local_base + callee.local_bytes;
    made.register_bytes = frame->register_bytes + callee.register_bytes + return_bytes;
    memory.reserve_local(made, lanes.first());
  }
  if (observer) observer->entered(*inside.callee, lanes);
  const auto& arguments = step->details<CallSite>().arguments;
  for (size_t i = 0; i < arguments.size(); ++i) {
    memory.copy_local(inside.callee->local_base + callee.parameters[i].offset,
                      frame->local_base + arguments[i].offset, arguments[i].size, lanes);
  }
  waiting_at(*inside.callee, callee.steps.data(), nullptr).lanes.add(lanes);
}

/// Takes the active threads out of the call that `from` is, and perhaps out of all around that.
void Tile::drop_from_callers(Frame* from, bool from_all) {
  for (; from->caller; from = from->caller) {
    auto& waiting = from->caller->waiting;
    const auto inside = std::ranges::find(waiting, from, &Frame::Waiting::callee);
    inside->lanes.remove(active);
    if (inside->lanes.empty()) {
      waiting.erase(inside);
      spare_frames_[from->routine].push_back(from);
      frame = from->caller;
    }
    if (!from_all) return;
  }
}

void Tile::leave() {
  Frame& caller = *frame->caller;
  const auto& results = frame->call->details<CallSite>().results;
  for (size_t i = 0; i < results.size(); ++i) {
    memory.copy_local(caller.local_base + results[i].offset,
                      frame->local_base + frame->routine->results[i].offset, results[i].size,
                      active);
  }
  waiting_at(caller, frame->call + 1, nullptr).lanes.add(active);
  drop_from_callers(frame, false);
}

void Tile::end_active() {
  if (mask_id == 0) {
    live = {};
  } else {
    live.remove(active);
  }
  drop_from_callers(frame, true);
}

/// A turn of a loop that reads just what a recent one did has got nowhere.
bool Tile::is_spinning() {
  const uint64_t seen = std::exchange(polled_, 0);
  if (seen == 0) return false;
  if (std::ranges::count(earlier_polls_, seen) > 0) return true;
  earlier_polls_[++polls_ % earlier_polls_.size()] = seen;
  return polls_ % polls_in_a_turn == 0;
}

const Step* Tile::pause_at(const Step* target) {
  bool gives_way = is_spinning();
  if (fuel_ <= 0) {
    if (grid->is_stopped()) throw Stopped();
    fuel_ = tank;
    read_ahead.forget();
    gives_way |= ++refuellings_ % tanks_in_a_turn == 0;
  }
  if (!gives_way) return target;
  resting_.add(active);
  blocked.add(active);
  park(target, active);
  return nowhere();
}

void Tile::trim() {
  if (observer) std::exchange(observer, nullptr)->finished();
  pool.restart(0);
  memory.trim();
  frames_.clear();
  spare_frames_.clear();
}

const Frame::Waiting& Tile::earliest() {
  while (frame->waiting.back().callee) frame = frame->waiting.back().callee;
  return frame->waiting.back();
}

std::string Tile::describe_first(const std::string& text) {
  const Frame::Waiting& first = earliest();
  return describe({first.lanes.first(), Fault::Kind::deadlock, text}, first.step);
}

void Tile::refuse_deadlock(const Step*& at) {
  const Frame::Waiting& first = earliest();
  const uint32_t lane = first.lanes.first();
  const bool meets = meetings.has(lane);
  at = meets ? first.step : first.step - 1;
  const std::string why =
      meets ? meetings.why_stuck(lane) : "it waits at a barrier that can never complete";
  throw ThreadFault{lane, Fault::Kind::deadlock, why + ", which is a deadlock"};
}

std::string Tile::describe(const ThreadFault& fault, const Step* step) const {
  const auto& places = grid->code.places;
  std::string where = places[(step ? step : root_->routine->steps.data())->place].text();
  const Frame* outermost = frame;
  while (outermost->caller && outermost->caller->caller) outermost = outermost->caller;
  if (outermost->caller) where += ", called from " + places[outermost->call->place].text();
  return fmt::format("block ({}), thread ({}), at {}: {}",
                     fmt::join(block_index(fault.lane / warp_size), ", "),
                     fmt::join(thread_index(fault.lane), ", "), where, fault.what());
}

}  // namespace kp::engine
