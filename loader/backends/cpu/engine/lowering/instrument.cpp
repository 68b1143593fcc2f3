// Puts probes around a draft's accesses, and before its fences and branches.
#include "backends/cpu/engine/lowering/instrumenter.hpp"

namespace kp::engine {
namespace {

using Role = Site::Role;

Role role_of_unit(const ptx::Instruction* instruction) {
  if (is_named(instruction, {"wmma", "mma", "ldmatrix", "movmatrix"})) return Role::matrix;
  if (is_named(instruction, {"cp"}))
    return has_modifier(instruction, {"mbarrier"}) ? Role::copies_arrive : Role::async_copy;
  if (is_named(instruction, {"mbarrier"})) {
    if (has_modifier(instruction, {"init"})) return Role::mbarrier_init;
    return has_modifier(instruction, {"arrive", "arrive_drop"}) ? Role::mbarrier_arrive
                                                                : Role::mbarrier_wait;
  }
  if (!is_named(instruction, {"call"})) return Role::other_unit;
  const auto& operands = instruction->operands;
  const std::string_view callee =
      operands[operands[0].kind == ptx::Operand::Kind::list ? 1 : 0].name;
  if (callee == "vprintf") return Role::print;
  return callee.find("GetParameterBuffer") != std::string_view::npos ? Role::parameter_buffer
                                                                     : Role::supplied_call;
}

}  // namespace

void Instrumenter::run() {
  const std::vector<UndefinedValue> undefined = undefined_values(draft_);
  name_locals();
  find_uses();
  if (is_kernel_) find_only_read();
  find_tagged(undefined);
  find_barrier_paths();
  const auto blocks = static_cast<uint32_t>(draft_.blocks.size());
  for (block_ = 0; block_ < blocks; ++block_) {
    if (block_ == 0) std::ranges::for_each(undefined, [&](const auto& own) { poison(own); });
    watch_passing(block_);
    const std::span operations(draft_.blocks[block_].operations);
    for (size_t at = 0; at < operations.size(); ++at) {
      draft_.budget.spend(Budget::step);
      place_ = operations[at].step.place;
      const bool calls = operations[at].step.run == steps::call;
      add_probes(std::move(operations[at]));
      if (calls) watch_returning(operations.subspan(at + 1));
    }
    Draft::Block& block = draft_.blocks[block_];
    place_ = block.place;
    if (block.condition != Draft::none) watch_decision(block.condition);
    watch_skipping(block_);
    block.operations = std::exchange(written_, {});
  }
}

/// A value that leaves the routine's registers, for its frame or another routine, may be put to any
/// use.
void Instrumenter::find_uses() {
  is_read_ = decides_ = is_compared_ = is_address_ = std::vector<bool>(draft_.values.size());
  for (const Draft::Block& block : draft_.blocks) {
    if (block.condition != Draft::none)
      is_read_[block.condition] = decides_[block.condition] = true;
    for (const Operation& operation : block.operations) {
      if (operation.is_pure) continue;
      const bool stores = is_transfer(operation, true);
      const bool is_atomic = operation.step.run == steps::atomic;
      const bool is_access = stores || is_atomic || is_transfer(operation, false);
      const bool escapes = stores && !operation.step.access.is_volatile &&
                           operation.step.access.space != ptx::Space::global;
      for (size_t i = operation.outputs; i < operation.values.size(); ++i) {
        const uint32_t value = operation.values[i];
        is_read_[value] = true;
        if (escapes && i > 0)
          decides_[value] =
              decides_[value] || !is_kernel_ || operation.step.access.space == ptx::Space::local;
        if (!is_access || i == operation.outputs || escapes) is_address_[value] = true;
      }
      if (operation.step.run == steps::barrier) decides_[operation.values.back()] = true;
      if (is_atomic && has_modifier(operation.instruction, {"cas"}))
        is_compared_[operation.values[2]] = true;
    }
  }
  for (auto* marks : {&is_read_, &decides_, &is_compared_, &is_address_})
    mark_sources(draft_, *marks);
}

/// A parameter counts if nothing but loads and branches depend on it, and nothing can read it by
/// its address.
void Instrumenter::find_only_read() {
  std::vector<bool> goes_further(draft_.values.size());
  std::vector<const Operation*> parameters;
  for (const Draft::Block& block : draft_.blocks) {
    for (const Operation& operation : block.operations) {
      const Step& step = operation.step;
      if (step.run == steps::special &&
          step.access.size == static_cast<uint8_t>(steps::Special::parameters))
        return;
      if (step.run == steps::parameter) parameters.push_back(&operation);
      if (operation.is_pure || is_transfer(operation, false)) continue;
      for (size_t i = operation.outputs; i < operation.values.size(); ++i)
        goes_further[operation.values[i]] = true;
    }
  }
  mark_sources(draft_, goes_further);
  for (const Operation* own : parameters)
    instruments_.only_read.insert(static_cast<uint32_t>(own->step.number));
  for (const Operation* own : parameters) {
    if (goes_further[own->values[0]] || own->step.access.size != 8)
      instruments_.only_read.erase(static_cast<uint32_t>(own->step.number) / 8 * 8);
  }
}

Site& Instrumenter::new_site(Role role, uint32_t place) {
  const auto index = static_cast<uint32_t>(instruments_.sites.size());
  instruments_.sites.push_back({.role = role, .index = index, .place = place});
  return instruments_.sites.back();
}

Site& Instrumenter::watch(Handler handler, int64_t number) {
  Site& site = new_site(Role::watch, place_);
  if (!ranks_.empty())
    std::tie(site.rank, site.last_rank) = std::tie(ranks_[block_].first, ranks_[block_].last);
  written_.push_back({.step = {.run = handler, .data = &site, .number = number, .place = place_}});
  return site;
}

void Instrumenter::watch_decision(uint32_t condition) {
  if (!may_be_poison_[condition]) return;
  const uint32_t tag = tag_of(condition);
  watch(probes::decide);
  written_.back().values = {tag};
}

/// PTX makes every volatile access strong. But a volatile load that decides nothing is no flag, and
/// whatever it reads without an order is a bug.
void Instrumenter::describe_access(const Operation& operation, Site& site) const {
  const ptx::Instruction* instruction = operation.instruction;
  const auto any_output = [&](const std::vector<bool>& marks) {
    return std::any_of(operation.values.begin(), operation.values.begin() + operation.outputs,
                       [&](uint32_t value) { return marks[value]; });
  };
  const bool is_ordered = has_modifier(instruction, {"relaxed", "acquire", "release"});
  site.is_strong = operation.step.access.is_volatile;
  if (site.role == Role::load) {
    if (!is_ordered) site.is_strong &= any_output(decides_);
    site.acquires = site.is_strong;
    // A loop around a compare-and-swap may start from any value.
    site.is_strong |= any_output(is_compared_);
    site.may_give_pointer = operation.step.access.size == 8 && any_output(is_address_) &&
                            !has_modifier(instruction, {"f64"});
  } else if (site.role == Role::atomic) {
    site.is_strong = true;
    site.acquires = any_output(is_read_) || has_modifier(instruction, {"acquire", "acq_rel"});
    site.may_arrive = operation.step.access.size == 8 && has_modifier(instruction, {"add"}) &&
                      has_modifier(instruction, {"acq_rel"});
    site.replaces = has_modifier(instruction, {"exch"});
  }
  site.releases = has_modifier(instruction, {"release", "acq_rel"});
  site.is_block_scoped = has_modifier(instruction, {"cta"});
}

/// Unoptimised code stores a vector that a function has returned by its elements, with the first
/// one last. Optimised, that is one store, which needs the vector's alignment.
uint32_t Instrumenter::alignment_of(const Operation& operation) {
  const Access& access = operation.step.access;
  const auto& values = operation.values;
  if (is_transfer(operation, false) && access.count > 1 &&
      has_modifier(operation.instruction, {"param"}))
    returned_ = {{values.begin(), values.begin() + access.count}};
  if (!is_transfer(operation, true) || access.count != 1) return access.bytes();
  auto& [elements, stored, base, offset] = returned_;
  const bool is_next =
      stored < elements.size() && values[1] == elements[elements.size() - 1 - stored] &&
      (stored == 0 || (values[0] == base && operation.step.number == offset - access.size));
  stored = is_next ? stored + 1 : 0;
  base = values[0];
  offset = operation.step.number;
  return stored > 0 && stored == elements.size() ? stored * access.size : access.size;
}

void Instrumenter::wrap(Operation operation, Handler handler, Site& site) {
  site.inner = operation.step;
  site.warp = operation.warp;
  site.outputs = operation.outputs;
  site.inputs = static_cast<uint32_t>(operation.values.size()) - operation.outputs;
  Operation wrapper{.step = {.run = handler, .data = &site, .place = place_},
                    .outputs = 2 * site.outputs,
                    .polls = operation.polls,
                    .slots = &site.slots};
  const std::span<const uint32_t> values(operation.values.data(), operation.values.size());
  for (const auto part : {values.first(site.outputs), values.subspan(site.outputs)}) {
    wrapper.values.insert(wrapper.values.end(), part.begin(), part.end());
    for (const uint32_t value : part) wrapper.values.push_back(tag_of(value));
  }
  const bool is_unread = std::none_of(values.begin(), values.begin() + site.outputs,
                                      [&](uint32_t value) { return is_read_[value]; });
  if (is_unread && site.role == Role::atomic) wrapper.polls = site.inner.access.is_volatile = false;
  if (is_unread && site.warp) wrapper.polls = site.warp->polls = false;
  written_.push_back(std::move(wrapper));
}

void Instrumenter::watch_order(const ptx::Instruction& instruction) {
  if (instruction.name != "cp") {
    if (has_modifier(&instruction, {"proxy"})) return;
    const bool is_block_scoped = has_modifier(&instruction, {"cta"});
    watch(probes::fence).is_block_scoped = is_block_scoped;
    instruments_.has_block_scope |= is_block_scoped;
    return;
  }
  if (has_modifier(&instruction, {"commit_group", "wait_all"})) watch(probes::commit_copies);
  if (has_modifier(&instruction, {"wait_group", "wait_all"})) {
    watch(probes::await_copies,
          instruction.operands.empty() ? 0 : static_cast<int64_t>(instruction.operands[0].bits));
  }
}

void Instrumenter::add_probes(Operation operation) {
  const Handler handler = operation.step.run;
  const bool loads = is_transfer(operation, false);
  if (!handler) {
    watch_order(*operation.instruction);
  } else if (loads || is_transfer(operation, true) || handler == steps::atomic) {
    const bool is_atomic = handler == steps::atomic;
    Site& site = new_site(loads ? Role::load : (is_atomic ? Role::atomic : Role::store), place_);
    describe_access(operation, site);
    site.alignment = alignment_of(operation);
    instruments_.has_block_scope |= site.is_block_scoped;
    wrap(std::move(operation), loads ? probes::load : (is_atomic ? probes::atomic : probes::store),
         site);
  } else if (operation.warp) {
    Site& site = new_site(role_of_unit(operation.instruction), place_);
    site.releases = site.role == Role::mbarrier_arrive || site.role == Role::copies_arrive;
    site.acquires = site.role == Role::mbarrier_wait && operation.outputs > 0;
    site.is_strong = site.releases || site.role == Role::mbarrier_wait;
    wrap(std::move(operation), probes::unit, site);
  } else {
    if (handler == steps::meet) {
      add_meeting_tags(operation);
    } else if (operation.outputs > 0) {
      add_tag(operation);
    } else if (handler == steps::call) {
      // The routine's own Code has the site, and nothing else sees it yet.
      const_cast<CallSite&>(operation.step.details<CallSite>()).rank = ranks_[block_].first;
    }
    if (handler == steps::barrier) watch_decision(operation.values.back());
    if (handler == steps::barrier && draft_.values[operation.values[1]].constant == 0U &&
        operation.step.number != static_cast<int64_t>(steps::Arrival::arrive))
      watch(probes::before_barrier);
    const bool is_parameter = handler == steps::parameter;
    const Operation kept = written_.emplace_back(std::move(operation));
    if (is_parameter && may_point_[kept.values[0]]) {
      add_step({.run = probes::tag_parameter, .number = kept.step.number},
               {tag_of(kept.values[0]), kept.values[0]});
    }
  }
}

void instrument(Draft& draft, Instruments& instruments, bool is_kernel) {
  Instrumenter(draft, instruments, is_kernel).run();
}

}  // namespace kp::engine
