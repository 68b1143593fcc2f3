#include "backends/cpu/engine/check/contents.hpp"

#include <fmt/format.h>

#include "backends/cpu/engine/check/unwritten.hpp"
#include "backends/cpu/engine/core/grid.hpp"

namespace kp::engine {
namespace {

/// The tag of up to 8 bytes, from those of the words that hold them.
Tag from_words(Tag low, Tag high, uint64_t address, uint32_t size) {
  const uint32_t bytes =
      (tags::bytes_of(low) | tags::bytes_of(high) << 4U) >> (address % 4) & tags::first_bytes(size);
  if (bytes != 0) return tags::with_bytes(tags::is_poison(low) ? low : high, bytes);
  return size >= 4 && (high == 0 || high == low) ? low : 0;
}

/// A word's tag after a store to it. `half` is 1 for the second word of 8 bytes.
Tag word_after(Tag old, uint64_t address, uint32_t size, Tag tag, uint32_t half) {
  if (size >= 4)
    return tags::is_poison(tag) ? tags::with_bytes(tag, tags::bytes_of(tag) >> (4 * half) & 0xFU)
                                : tag;
  const uint32_t fresh = (tags::bytes_of(tag) & tags::first_bytes(size)) << (address % 4);
  const uint32_t kept = tags::bytes_of(old) & ~(tags::first_bytes(size) << (address % 4));
  return tags::with_bytes(fresh != 0 ? tag : old, fresh | kept);
}

bool is_row(const Accesses& all) {
  return all.origin->space == ptx::Space::local && all.scale == 0;
}

}  // namespace

void Contents::restart() {
  shared_.restart();
  enter(*tile_.frame, tile_.live);
}

void Contents::enter(const Frame& frame, const LaneMask& lanes) {
  const Tag tag = reporter_.is_on(Check::uninitialized) ? tags::fresh : 0;
  const uint32_t end = frame.local_base + frame.routine->local_bytes;
  for (uint32_t at = frame.local_base; at < end; at += 4) local_.set(at / 4, lanes, tag);
}

void Contents::copy_local(uint32_t to, uint32_t from, uint32_t size, const LaneMask& lanes) {
  for (uint32_t done = 0; done < size; done += 4) {
    if (const auto same = local_.common((from + done) / 4, lanes)) {
      local_.set((to + done) / 4, lanes, *same);
    } else {
      lanes.each([&](uint32_t lane) {
        local_.set((to + done) / 4, lane, local_.at((from + done) / 4, lane));
      });
    }
  }
}

bool Contents::may_have_tags(const Accesses& all) {
  constexpr uint64_t quick_span = 1 << 14U;
  Origin& origin = *all.origin;
  if (origin.space == ptx::Space::local) return true;
  if (origin.space == ptx::Space::shared)
    return shared_.any_in(*all.lanes, all.low, all.high) && shared_.any_at(all);
  if (all.high - all.low <= quick_span) return unwritten::any_in(all.low, all.high - all.low);
  if (!origin.has_unwritten)
    origin.has_unwritten =
        unwritten::any_in(origin.extent.begin, origin.extent.end - origin.extent.begin);
  return *origin.has_unwritten ||
         reporter_.launch.has_spread_poison.load(std::memory_order_relaxed);
}

Tag Contents::word_at(const Accesses& all, uint64_t word, uint32_t lane) {
  return all.origin->space == ptx::Space::local ? local_.at(word, lane) : shared_.at(word, lane);
}

Tag Contents::with_source(Tag tag, const Accesses& all, uint32_t lane, uint32_t offset,
                          uint32_t size) {
  if (!tags::is_poison(tag) || tags::source_of(tag) != 0) return tag;
  if (!reporter_.is_on(Check::uninitialized)) return 0;
  const Origin& origin = *all.origin;
  const size_t next = reporter_.launch.instruments.sites.size() + sources_.size() + 1;
  if (next >= tags::max_sources) return 0;
  const auto [entry, is_new] = source_numbers_.try_emplace({all.context, origin.name_hash}, next);
  if (is_new) {
    const uint64_t address = all.address(lane) + offset;
    sources_.push_back({all.context, origin.name, origin.element_text(address, size),
                        origin.index_of(address, size), reporter_.launch.numbers.of(tile_, lane),
                        origin.space});
    if (origin.kind == Origin::Kind::whole_space && origin.space == ptx::Space::local) {
      sources_.back().what = sources_.back().element = "a local variable";
      sources_.back().index.reset();
    }
  }
  return tags::from_source(tag, entry->second);
}

Tag Contents::read(const Accesses& all, uint32_t lane, uint32_t offset, uint32_t size) {
  const uint64_t address = all.address(lane) + offset;
  const Tag tag =
      all.origin->space == ptx::Space::global
          ? tags::with_bytes(tags::fresh, unwritten::bits_at(address, size))
          : from_words(word_at(all, address / 4, lane),
                       size > 4 ? word_at(all, address / 4 + 1, lane) : 0, address, size);
  return tags::is_poison(tag) ? with_source(tag, all, lane, offset, size) : tag;
}

void Contents::write(const Accesses& all, uint32_t lane, uint32_t offset, uint32_t size, Tag tag) {
  const uint64_t address = all.address(lane) + offset;
  if (all.origin->space == ptx::Space::global) {
    uint32_t bytes = tags::bytes_of(tag) & tags::first_bytes(size);
    if (bytes != 0 && tags::is_computed(tag)) {
      use(tag, all.site->role == Site::Role::atomic ? Use::update : Use::store, all.context, lane);
      bytes = 0;
    }
    if (bytes != 0) reporter_.launch.has_spread_poison.store(true, std::memory_order_relaxed);
    unwritten::set_bits(address, size, bytes);
    return;
  }
  for (uint32_t half = 0; half * 4 < size; ++half) {
    const uint64_t word = address / 4 + half;
    const Tag next = word_after(size < 4 ? word_at(all, word, lane) : 0, address, size, tag, half);
    if (all.origin->space == ptx::Space::local) {
      local_.set(word, lane, next);
    } else {
      shared_.set(word, lane, next);
    }
  }
}

/// False unless all the threads have the same tag there.
bool Contents::load_row(const Accesses& all, uint32_t offset, uint32_t size, TagWriter& out) {
  const uint64_t address = all.base + offset;
  const auto low = local_.common(address / 4, *all.lanes);
  const auto high = size > 4 ? local_.common(address / 4 + 1, *all.lanes) : 0;
  if (!low || !high) return false;
  out.set(
      tile_, *all.lanes,
      with_source(from_words(*low, *high, address, size), all, all.lanes->first(), offset, size));
  return true;
}

bool Contents::store_row(const Accesses& all, uint32_t offset, uint32_t size, Tag tag) {
  const uint64_t address = all.base + offset;
  const auto old = size < 4 ? local_.common(address / 4, *all.lanes) : 0;
  if (!old) return false;
  for (uint32_t half = 0; half * 4 < size; ++half)
    local_.set(address / 4 + half, *all.lanes, word_after(*old, address, size, tag, half));
  return true;
}

/// Global memory has no tags for pointers, so they are known by their values.
void Contents::find_pointers(const Accesses& all, uint32_t offset, TagWriter& out) {
  const Extent& parameters = tile_.grid->parameters;
  const auto tag_at = [&](uint64_t address) {
    uint64_t value = 0;
    __atomic_load(reinterpret_cast<uint64_t*>(Memory::at(address)), &value, __ATOMIC_RELAXED);
    if (!parameters.holds(address, sizeof value)) return origins_.of_value(value, all.origin);
    return origins_.of_parameter(static_cast<uint32_t>(address - parameters.begin), value);
  };
  if (all.scale == 0) {
    out.set(tile_, *all.lanes, tag_at(all.base + offset));
  } else {
    all.lanes->each(
        [&](uint32_t lane) { out.set(tile_, lane, tag_at(all.address(lane) + offset)); });
  }
}

void Contents::load(const Accesses& all, std::span<TagWriter> out) {
  const Access& access = all.site->inner.access;
  const bool is_global = all.origin->space == ptx::Space::global;
  const bool has_tags = (!is_global || reporter_.is_on(Check::uninitialized)) && may_have_tags(all);
  for (uint32_t i = 0; i < out.size(); ++i) {
    const uint32_t offset = i * access.size;
    // A strong load may read a later value than this one.
    if (is_global && all.site->may_give_pointer && !all.site->is_strong)
      find_pointers(all, offset, out[i]);
    if (!has_tags || (is_row(all) && load_row(all, offset, access.size, out[i]))) continue;
    all.lanes->each([&](uint32_t lane) {
      if (const Tag tag = read(all, lane, offset, access.size); tag != 0)
        out[i].set(tile_, lane, tag);
    });
  }
}

/// For whole words, or any bytes of global memory.
void Contents::clear(const Accesses& all) {
  const bool is_shared = all.origin->space == ptx::Space::shared;
  if (is_shared ? !shared_.any_in(*all.lanes, all.low, all.high) : !may_have_tags(all)) return;
  const auto clear_run = [&](uint32_t lane, uint32_t count) {
    if (is_shared) {
      shared_.clear(all.address(lane) / 4, lane, count * all.size / 4);
    } else {
      unwritten::fill(all.address(lane), uint64_t{count} * all.size, false);
    }
  };
  each_bit(all.lanes->warps(), [&](uint32_t warp) {
    const uint32_t followers = all.stride == all.size ? all.followers_in(warp) : 0;
    each_bit((*all.lanes)[warp] & ~followers, [&](uint32_t first) {
      clear_run(warp * warp_size + first,
                1 + static_cast<uint32_t>(std::countr_one(followers >> first >> 1U)));
    });
  });
}

void Contents::store(const Accesses& all, std::span<const Register> in) {
  const ptx::Space space = all.origin->space;
  const auto is_plain = [&](const Register& own) {
    const auto same = tags::common(tile_, own);
    return same && (*same == 0 || (space == ptx::Space::global && !tags::is_poison(*same)));
  };
  if ((space == ptx::Space::global || (space == ptx::Space::shared && all.size >= 4)) &&
      std::ranges::all_of(in, is_plain)) {
    clear(all);
    return;
  }
  const uint32_t size = all.site->inner.access.size;
  for (uint32_t i = 0; i < in.size(); ++i) {
    const auto same = is_row(all) ? tags::common(tile_, in[i]) : std::nullopt;
    if (same && store_row(all, i * size, size, *same)) continue;
    all.lanes->each(
        [&](uint32_t lane) { write(all, lane, i * size, size, tags::in_lane(in[i], lane)); });
  }
}

void Contents::update(const Accesses& all, std::span<const Register> in, TagWriter& out) {
  const auto is_sound = [&](const Register& own) {
    const auto same = tags::common(tile_, own);
    return same && !tags::is_poison(*same);
  };
  if (std::ranges::all_of(in, is_sound) && !may_have_tags(all)) return;
  all.lanes->each([&](uint32_t lane) {
    const Tag old = read(all, lane, 0, all.size);
    Tag next = tags::is_poison(old) && !all.site->replaces ? old : 0;
    for (const Register& operand : in) {
      if (const Tag tag = tags::in_lane(operand, lane); tags::is_poison(tag)) next = tag;
    }
    if (tags::is_poison(old)) out.set(tile_, lane, old);
    write(all, lane, 0, all.size, all.site->replaces ? next : tags::computed_from(next, all.size));
  });
}

bool Contents::use(Tag poison, Use use, uint32_t context, uint32_t lane) {
  const auto& sites = reporter_.launch.instruments.sites;
  const uint32_t number = tags::source_of(poison) - 1;
  const uint64_t thread = reporter_.launch.numbers.of(tile_, lane);
  if (number >= sites.size() + sources_.size()) return false;
  Source of_site{number, "a local variable", "a local variable", {}, thread, ptx::Space::local};
  const bool is_shuffle = number < sites.size() && sites[number].role == Site::Role::shuffle;
  if (number < sites.size()) of_site.context = reporter_.context(sites[number]);
  const Source& source = number < sites.size() ? of_site : sources_[number - sites.size()];
  // CUB decides on the unused items of a partial tile, and publishes a sum of them that no tile
  // reads.
  const bool may_be_idle =
      use == Use::branch || (use == Use::store && reporter_.launch.site_of(context).is_strong);
  if (may_be_idle && source.space != ptx::Space::global &&
      reporter_.is_in_library(reporter_.launch.site_of(source.context).place) &&
      reporter_.is_under_library(reporter_.launch.site_of(context).place))
    return false;
  const Check kind = is_shuffle ? Check::sync : Check::uninitialized;
  if (!reporter_.wants(kind, context) || !reporter_.wants(kind, source.context)) return false;
  reporter_.report({kind, context, source.context, std::hash<std::string>()(source.what)}, thread,
                   1, [&] { return describe(source, use, context, lane); });
  return true;
}

Sighting Contents::describe(const Source& source, Use use, uint32_t context, uint32_t lane) {
  constexpr std::array actions{"branches on", "makes an address of", "stores a result of",
                               "makes an atomic update of", "prints"};
  const char* action = actions.at(static_cast<size_t>(use));
  Event read = reporter_.launch.event(source.context, source.thread);
  Event used = reporter_.event(context, lane, fmt::format("{} that value", action));
  if (reporter_.launch.site_of(source.context).role == Site::Role::shuffle) {
    read.action = "or a lane before it gets a value from a lane that takes no part";
    return {{.event = std::move(read),
             .other = std::move(used),
             .summary = "a shuffle reads a lane that takes no part, and the result is used",
             .remedy = "Let the whole warp shuffle, with a neutral value in the idle lanes; or "
                       "drop what comes from those."}};
  }
  read.action = "reads " + source.element;
  used.action = fmt::format("{} the uninitialised value", action);
  const bool is_global = source.space == ptx::Space::global;
  return {.finding = {.what = source.what,
                      .event = std::move(used),
                      .other = std::move(read),
                      .summary =
                          fmt::format("{} is used before anything has written it", source.element),
                      .remedy = is_global ? "Write it first, or allocate it as zeros."
                                          : "Give it a value first.",
                      .index = source.index},
          .is_in_shared = source.space == ptx::Space::shared};
}

}  // namespace kp::engine
