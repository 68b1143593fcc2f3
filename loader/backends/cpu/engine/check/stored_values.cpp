#include "backends/cpu/engine/check/stored_values.hpp"

#include <cstring>

namespace kp::engine {
namespace {

std::byte* host_address(Tile& tile, const Accesses& all, uint32_t lane) {
  const uint64_t address = all.address(lane);
  if (!all.is_shared()) return Memory::at(address);
  const Memory::Window window = tile.memory.window(ptx::Space::shared, address, all.size, true);
  return Memory::at(address + window.shift + tile.memory.offset_of(window, lane / warp_size));
}

}  // namespace

bool stores_the_same(Tile& tile, const Accesses& all, uint32_t lane, uint64_t address,
                     uint32_t size) {
  const Access& access = all.site->inner.access;
  const std::byte* there = host_address(tile, all, lane);
  const uint64_t first = address - all.address(lane);
  for (uint64_t at = first; at < first + size; at += std::min<uint32_t>(size, access.size)) {
    const uint64_t value = Registers::in_lane(tile.slots[all.site->input(1 + at / access.size)],
                                              access.width(), lane) >>
                           (at % access.size * 8);
    if (std::memcmp(&value, there + at, std::min<uint32_t>(size, access.size)) != 0) return false;
  }
  return true;
}

void store_early(Tile& tile, const Accesses& all, uint32_t first, uint32_t count) {
  if (all.site->is_strong) return;
  std::byte* to = host_address(tile, all, first);
  const Access& access = all.site->inner.access;
  const auto store = [&]<class T>(T /*type*/) {
    constexpr Width width = sizeof(T) == 8 ? Width::wide : Width::narrow;
    for (size_t i = 0; i < access.count; ++i) {
      const Register value = tile.slots[all.site->input(1 + i)];
      T* out = reinterpret_cast<T*>(to) + i;
      const size_t stride = all.stride / sizeof(T);
      if (!value.vector || !Registers::is_plain(value, width)) {
        for (uint32_t done = 0; done < count; ++done)
          out[done * stride] = static_cast<T>(Registers::in_lane(value, width, first + done));
        continue;
      }
      const auto* words = value.vector->words<lanes::Word<T>>() + first;
      if (stride == 1) {
        std::copy_n(words, count, out);
      } else {
        for (size_t done = 0; done < count; ++done)
          out[done * stride] = static_cast<T>(words[done]);
      }
    }
  };
  switch (access.size) {
    case 1: store(uint8_t{}); break;
    case 2: store(uint16_t{}); break;
    case 4: store(uint32_t{}); break;
    default: store(uint64_t{});
  }
}

}  // namespace kp::engine
