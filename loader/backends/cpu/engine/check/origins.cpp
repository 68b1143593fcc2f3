#include "backends/cpu/engine/check/origins.hpp"

#include <fmt/format.h>

#include <cstring>

#include "backends/cpu/engine/check/instruments.hpp"
#include "backends/cpu/engine/core/grid.hpp"
#include "backends/cpu/engine/units/heap.hpp"

namespace kp::engine {
namespace {

using OriginKind = Origin::Kind;

bool overlap(const Extent& a, const Extent& b) { return a.begin < b.end && b.begin < a.end; }

Origin origin_of(const Instruments::Variable& variable, uint64_t base) {
  const bool is_local = variable.space == ptx::Space::local;
  const uint64_t begin = base + variable.begin;
  return {.name = is_local ? "a local array" : variable.name,
          .kind = is_local ? OriginKind::described : OriginKind::named,
          .space = variable.space == ptx::Space::constant ? ptx::Space::global : variable.space,
          .extent = {begin, begin + variable.size, variable.space != ptx::Space::constant},
          .start = begin,
          .is_const = variable.space == ptx::Space::constant,
          .stays_unchanged = variable.space == ptx::Space::constant};
}

}  // namespace

int64_t Origin::index_of(uint64_t address, uint32_t access_size) const {
  const int64_t offset = space == ptx::Space::global ? static_cast<int64_t>(address - start)
                                                     : static_cast<int32_t>(address - start);
  const int64_t size = unit(access_size);
  return offset / size - (offset % size < 0 ? 1 : 0);
}

std::string Origin::element_text(uint64_t address, uint32_t access_size) const {
  const int64_t index = index_of(address, access_size);
  if (index == 0 && extent.end - start == unit(access_size) && element_size == 0) return name;
  return has_name() ? fmt::format("{}[{}]", name, index)
                    : fmt::format("element {} of {}", index, name);
}

Origins::Origins(Tile& tile) : tile_(tile), known_span_(known_span()) {
  const Grid& grid = *tile.grid;
  if (!grid.launch.is_child) arguments_ = grid.launch.checking->arguments;
  find_unchanged();
  add({});
  add({"shared memory",
       OriginKind::whole_space,
       ptx::Space::shared,
       {grid.code.uses_reserved_shared ? 0 : reserved_shared, grid.shared_end},
       reserved_shared});
  add({"local memory", OriginKind::whole_space, ptx::Space::local, {0, Memory::stack_limit}});
  add({"the system's memory", OriginKind::unwatched, ptx::Space::global, {0, shared_window}});
  for (const Instruments::Variable& variable : grid.code.instruments->variables) {
    Origin origin = origin_of(variable, variable.is_dynamic ? grid.code.dynamic_shared : 0);
    if (variable.is_dynamic) {
      origin.kind = OriginKind::dynamic_shared;
      origin.extent.end = origin.start + grid.launch.shared;
    }
    add(std::move(origin));
  }
}

/// None if it points to memory that is not known.
std::optional<Extent> Origins::extent_of(const PointerArgument& argument) const {
  if (argument.extent) return argument.extent;
  uint64_t address = 0;
  std::memcpy(&address, Memory::at(tile_.grid->parameters.begin + argument.offset), sizeof address);
  return address == 0 ? Extent() : widest_known(address);
}

void Origins::find_unchanged() {
  const auto is_only_read = [&](const PointerArgument& argument) {
    return argument.is_const || tile_.grid->code.instruments->only_read.contains(argument.offset);
  };
  for (const PointerArgument& argument : arguments_) {
    const auto own = is_only_read(argument) ? extent_of(argument) : std::nullopt;
    const auto may_change_it = [&](const PointerArgument& other) {
      const auto extent = is_only_read(other) ? Extent() : extent_of(other);
      return !extent || overlap(*extent, *own);
    };
    if (own && std::ranges::none_of(arguments_, may_change_it)) unchanged_[argument.offset] = *own;
  }
}

void Origins::restart() {
  constexpr size_t many = 1 << 12U;
  if (lasting_ == 0) lasting_ = all_.size();
  if (all_.size() < lasting_ + many) return;
  all_.resize(lasting_);
  std::erase_if(parameters_, [&](const auto& own) { return own.second >= lasting_; });
  by_value_.clear();
  locals_.clear();
}

Tag Origins::add(Origin origin) {
  origin.name_hash = std::hash<std::string>()(origin.name);
  origin.overlaps_unchanged = origin.space == ptx::Space::global && !origin.is_const &&
                              std::ranges::any_of(unchanged_, [&](const auto& own) {
                                return overlap(own.second, origin.extent);
                              });
  all_.push_back(std::move(origin));
  return static_cast<Tag>(all_.size() - 1);
}

std::string Origins::name_at(uint64_t address) const {
  for (size_t tag = Instruments::first_variable; tag < lasting_; ++tag) {
    const Origin& own = all_[tag];
    if (own.space == ptx::Space::global && own.extent.holds(address, 1)) return own.name;
  }
  return {};
}

std::optional<Origin> Origins::look_up(uint64_t address) const {
  std::optional<Extent> known = widest_known(address);
  Origin origin{.name = "an allocation", .kind = OriginKind::described};
  if (const auto block = known ? malloc_heap().watched_at(address) : std::nullopt) {
    known = block->extent;
    origin = {.name = "memory from malloc", .kind = OriginKind::heap_block, .frees = ~uint64_t{0}};
  } else if (!known) {
    known = find_freed(address);
    origin.kind = OriginKind::freed;
  }
  if (!known) return std::nullopt;
  origin.extent = *known;
  origin.start = known->begin;
  origin.is_const = origin.stays_unchanged = !known->writable;
  return origin;
}

Tag Origins::of_parameter(uint32_t offset, uint64_t value) {
  const auto [entry, is_new] = parameters_.try_emplace(offset, 0);
  if (!is_new) return entry->second;
  const auto given = std::ranges::find(arguments_, offset, &PointerArgument::offset);
  const bool is_listed = given != arguments_.end();
  std::optional<Origin> origin;
  if (is_listed && given->extent) {
    origin = {.extent = *given->extent};
  } else if (origin = look_up(value); !origin && is_listed) {
    origin = {.extent = tile_.grid->find_memory(value, 1, false).value_or(Extent{value, value})};
  }
  if (!origin) return 0;
  if (origin->kind == OriginKind::described) origin->kind = OriginKind::named;
  origin->start = value;
  if (!is_listed) {
    const auto& all = tile_.grid->launch.kernel->parameters;
    const auto next = std::ranges::upper_bound(all, offset, {}, &Kernel::Parameter::offset);
    origin->name = fmt::format("argument {}", next - all.begin());
    if (origin->kind == OriginKind::named) origin->kind = OriginKind::described;
    return entry->second = add(*origin);
  }
  origin->name = given->name;
  origin->element_size = given->element_size;
  origin->is_const |= given->is_const;
  origin->stays_unchanged = unchanged_.contains(offset);
  return entry->second = add(*origin);
}

Tag Origins::of_value(uint64_t value, const Origin* holder) {
  if (!known_span_.holds(value, 0)) return 0;
  const size_t holder_name = holder ? holder->name_hash : 0;
  if (const auto next = by_value_.upper_bound({holder_name, value});
      next != by_value_.end() && next->first.first == holder_name) {
    const Origin& own = all_[next->second];
    const bool is_stale = own.kind == OriginKind::heap_block && own.frees != malloc_heap().frees();
    if (own.extent.holds(value, 1) && !is_stale) return next->second;
  }
  std::optional<Origin> origin = look_up(value);
  if (!origin) return 0;
  if (std::string name = name_at(origin->start); !name.empty()) {
    origin->name = std::move(name);
    if (origin->kind == OriginKind::described) origin->kind = OriginKind::named;
  } else if (holder && origin->kind != OriginKind::heap_block) {
    origin->name =
        holder->has_name() ? fmt::format("what {} points to", holder->name) : holder->name;
  }
  return by_value_[{holder_name, origin->extent.end}] = add(*origin);
}

Tag Origins::of_allocation(uint64_t value) {
  // The heap may have grown.
  known_span_ = known_span();
  std::optional<Origin> origin = look_up(value);
  return origin ? by_value_[{0, origin->extent.end}] = add(*origin) : 0;
}

Tag Origins::of_address(ptx::Space space, uint64_t address, uint32_t size) {
  if (space == ptx::Space::generic && address >= shared_window - window_size) {
    if (address < shared_window + window_size) return Instruments::all_shared;
    return address - local_window + window_size < 2 * window_size ? Instruments::all_local : 0;
  }
  if (space == ptx::Space::shared) return Instruments::all_shared;
  if (space == ptx::Space::local) return Instruments::all_local;
  const Tag known = of_value(address, nullptr);
  if (known != 0 && all_[known].extent.holds(address, size)) return known;
  if (known != 0 && all_[known].kind == OriginKind::heap_block) return known;
  // The launch's own memory, and the host's where the launch has a bare address.
  const auto other = tile_.grid->find_memory(address, size, false);
  if (!other) return known;
  Tag& tag = by_value_[{0, other->end}];
  if (tag != 0 && all_[tag].extent.begin == other->begin) return tag;
  const bool is_parameter = other->begin == tile_.grid->parameters.begin;
  return tag = add({.name = is_parameter ? "the parameters" : "the host's memory",
                    .kind = OriginKind::described,
                    .extent = *other,
                    .start = other->begin,
                    .is_const = !other->writable,
                    .stays_unchanged = !other->writable});
}

Tag Origins::of_local(uint32_t variable, uint32_t frame_base) {
  const auto [entry, is_new] = locals_.try_emplace({variable, frame_base}, 0);
  if (is_new)
    entry->second = add(origin_of(tile_.grid->code.instruments->variables[variable], frame_base));
  return entry->second;
}

}  // namespace kp::engine
