#pragma once

#include <algorithm>

#include "backends/cpu/engine/core/code.hpp"
#include "backends/cpu/engine/core/lane_mask.hpp"
#include "backends/cpu/engine/known_memory.hpp"

namespace kp::engine {

struct Frame;

/// What a tile's threads can address, and the checks of each access.
///
/// Local memory is interleaved: a row holds the same 4 bytes of every lane.
class Memory {
 public:
  /// A thread's local memory and the registers of its calls, together.
  static constexpr uint32_t stack_limit = 576 * 1024;

  /// How checked addresses become the host's.
  struct Window {
    enum class Kind : uint8_t { none, global, shared, local };

    Kind kind = Kind::none;
    bool is_writable = false;  ///< as far as is known
    /// Added to an address. It gives the first block's shared memory, or an offset in local memory.
    uint64_t shift = 0;
  };

  static std::byte* at(uint64_t address) {
    return reinterpret_cast<std::byte*>(address);  // NOLINT(performance-no-int-to-ptr)
  }

  void prepare(Tile& tile, uint32_t lanes);
  /// Cooperative groups expect zeros in the system's part of shared memory.
  void clear_reserved();
  void trim();

  /// None unless all the bytes are in one piece of memory that allows the access.
  [[gnu::always_inline]] Window window(ptx::Space space, uint64_t address, uint64_t size,
                                       bool writes) {
    if (space == ptx::Space::shared) return shared(address, size, 0);
    if (space == ptx::Space::local) return local(address, size, 0);
    if (space == ptx::Space::generic && address >= shared_window) {
      return address >= local_window ? local(address, size, local_window)
                                     : shared(address, size, shared_window);
    }
    for (const Extent& extent : recent_) {
      if (extent.holds(address, size) && (extent.writable || !writes))
        return {Window::Kind::global, extent.writable, 0};
    }
    return look_up(address, size, writes);
  }

  /// Whether these bytes are in a piece of global memory that has just been used.
  [[nodiscard]] bool is_recent(uint64_t address, uint64_t size) const {
    return std::ranges::any_of(recent_,
                               [=](const Extent& own) { return own.holds(address, size); });
  }

  /// What a warp adds to the window's shift.
  [[nodiscard]] uint64_t offset_of(const Window& window, uint32_t warp) const {
    return window.kind == Window::Kind::shared ? block_offsets_[warp] : 0;
  }

  /// The same for each warp.
  [[nodiscard]] const uint64_t* offsets_of(const Window& window) const {
    static constexpr std::array<uint64_t, max_warps> none{};
    return window.kind == Window::Kind::shared ? block_offsets_.data() : none.data();
  }

  /// The window of one thread's access, or else a fault.
  [[gnu::always_inline]] Window checked(uint32_t lane, ptx::Space space, uint64_t address,
                                        uint32_t size, uint32_t alignment, bool writes) {
    const Window found = window(space, address, size, writes);
    if (found.kind == Window::Kind::none || (address & (alignment - 1)) != 0) [[unlikely]]
      refuse(lane, space, address, size, alignment, writes);
    return found;
  }

  /// The host's address of checked bytes of shared or global memory. Local memory is a fault.
  uint64_t locate(uint32_t lane, ptx::Space space, uint64_t address, uint32_t size,
                  uint32_t alignment, bool writes);

  [[nodiscard]] uint32_t* local_row(uint64_t offset) { return &local_[offset / 4 * lanes_]; }
  [[nodiscard]] std::byte* local_byte(uint32_t lane, uint64_t offset) {
    return reinterpret_cast<std::byte*>(local_row(offset) + lane) + offset % 4;
  }
  /// Makes room for the frame. A fault names the lane.
  void reserve_local(const Frame& frame, uint32_t lane);
  /// The offsets are multiples of 4.
  void copy_local(uint32_t to, uint32_t from, uint32_t size, const LaneMask& lanes);

 private:
  [[nodiscard]] Window shared(uint64_t address, uint64_t size, uint64_t start) const {
    if (!shared_extent_.holds(address - start, size)) return {};
    return {Window::Kind::shared, true, shared_shift_ - start};
  }
  [[nodiscard]] Window local(uint64_t address, uint64_t size, uint64_t start) const;
  Window look_up(uint64_t address, uint64_t size, bool writes);
  [[noreturn]] void refuse(uint32_t lane, ptx::Space space, uint64_t address, uint32_t size,
                           uint32_t alignment, bool writes);
  [[nodiscard]] std::string whereabouts(ptx::Space space, uint64_t address, uint32_t size) const;

  struct alignas(128) Line {
    std::array<std::byte, 128> bytes;
  };

  std::array<Extent, 8> recent_;
  size_t oldest_ = 0;
  Extent shared_extent_;
  uint64_t shared_shift_ = 0;
  std::array<uint64_t, max_warps> block_offsets_{};
  std::vector<Line> shared_;
  std::vector<uint32_t> local_;
  size_t lanes_ = 0;
  uint64_t stack_room_ = 0;
  Tile* tile_ = nullptr;
};

}  // namespace kp::engine
