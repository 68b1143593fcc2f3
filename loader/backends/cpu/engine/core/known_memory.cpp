#include "backends/cpu/engine/known_memory.hpp"

#include <fstream>
#include <map>
#include <set>
#include <sstream>
#include <utility>

#include "backends/cpu/engine/check/unwritten.hpp"
#include "backends/cpu/engine/checking.hpp"
#include "support/lasting.hpp"

namespace kp::engine {
namespace {

struct Ranges {
  std::multimap<uint64_t, Extent> by_start;
  std::multiset<uint64_t> sizes;
  std::map<uint64_t, Extent> freed;
  Extent span{~uint64_t{0}, 0};
};

/// Visits those that start at or before the address and are large enough to reach it, nearest
/// first.
template <class Visit>
void each_before(const Ranges& ranges, uint64_t address, Visit visit) {
  for (auto at = ranges.by_start.upper_bound(address); at != ranges.by_start.begin();) {
    --at;
    if (visit(at->second) || address - at->first > *ranges.sizes.rbegin()) return;
  }
}

}  // namespace

KnownMemory::KnownMemory(const void* address, size_t size, bool writable) {
  if (!address || size == 0) return;
  const auto begin = reinterpret_cast<uint64_t>(address);
  extent_ = {begin, begin + size, writable};
  unwritten::fill(begin, size, false);
  const Exclusive<Ranges> ranges;
  ranges->sizes.insert(size);
  ranges->span = {std::min(ranges->span.begin, begin), std::max(ranges->span.end, extent_.end)};
  ranges->by_start.emplace(begin, extent_);
}

KnownMemory::KnownMemory(KnownMemory&& other) noexcept
    : extent_(std::exchange(other.extent_, {})) {}

KnownMemory& KnownMemory::operator=(KnownMemory other) noexcept {
  std::swap(extent_, other.extent_);
  return *this;
}

KnownMemory::~KnownMemory() {
  if (extent_.begin == 0) return;
  unwritten::fill(extent_.begin, extent_.end - extent_.begin, false);
  const Exclusive<Ranges> ranges;
  auto own = ranges->by_start.lower_bound(extent_.begin);
  while (own->second.end != extent_.end || own->second.writable != extent_.writable) ++own;
  ranges->by_start.erase(own);
  ranges->sizes.erase(ranges->sizes.find(extent_.end - extent_.begin));
}

std::optional<Extent> find_known(uint64_t address, uint64_t size, bool writes) {
  const Exclusive<Ranges> ranges;
  std::optional<Extent> found;
  each_before(*ranges, address, [&](const Extent& extent) {
    if (extent.holds(address, size) && (extent.writable || !writes)) found = extent;
    return found.has_value();
  });
  return found;
}

std::optional<Extent> widest_known(uint64_t address) {
  const Exclusive<Ranges> ranges;
  const auto merit = [=](const Extent& own) {
    return std::pair(address < own.end, own.end - own.begin);
  };
  std::optional<Extent> found;
  each_before(*ranges, address, [&](const Extent& extent) {
    if (extent.holds(address, 0) && (!found || merit(extent) > merit(*found))) found = extent;
    return false;
  });
  return found;
}

Extent known_span() { return Exclusive<Ranges>()->span; }

FreedMemory::FreedMemory(const void* address, size_t size)
    : begin_(reinterpret_cast<uint64_t>(address)) {
  Exclusive<Ranges>()->freed[begin_] = {begin_, begin_ + size};
}

FreedMemory::~FreedMemory() { Exclusive<Ranges>()->freed.erase(begin_); }

std::optional<Extent> find_freed(uint64_t address) {
  const Exclusive<Ranges> ranges;
  const auto after = ranges->freed.upper_bound(address);
  if (after == ranges->freed.begin()) return std::nullopt;
  const Extent& before = std::prev(after)->second;
  return before.holds(address, 0) ? std::optional(before) : std::nullopt;
}

std::optional<Extent> nearest_known(uint64_t address) {
  const Exclusive<Ranges> ranges;
  std::optional<Extent> before;
  each_before(*ranges, address, [&](const Extent& extent) {
    if (!before || extent.end > before->end) before = extent;
    return false;
  });
  const auto after = ranges->by_start.upper_bound(address);
  if (after == ranges->by_start.end()) return before;
  const bool is_nearer =
      !before || (address > before->end && after->first - address < address - before->end);
  return is_nearer ? after->second : before;
}

std::vector<Extent> process_mappings() {
  std::vector<Extent> all;
  std::ifstream maps("/proc/self/maps");
  for (std::string line; std::getline(maps, line);) {
    Extent extent;
    char dash = 0;
    std::string rights;
    std::istringstream(line) >> std::hex >> extent.begin >> dash >> extent.end >> rights;
    // Parts of the kernel's own pages cannot be read.
    if (!rights.starts_with('r') || line.find("[vvar") != std::string::npos) continue;
    extent.writable = rights.starts_with("rw");
    if (!all.empty() && all.back().end == extent.begin && all.back().writable == extent.writable) {
      all.back().end = extent.end;
    } else {
      all.push_back(extent);
    }
  }
  return all;
}

}  // namespace kp::engine
