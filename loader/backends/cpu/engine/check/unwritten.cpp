#include "backends/cpu/engine/check/unwritten.hpp"

#include <sys/mman.h>

#include <algorithm>
#include <atomic>
#include <cstring>
#include <new>

#include "backends/cpu/engine/checking.hpp"

namespace kp::engine {
namespace {

using BitWord = std::atomic<uint64_t>;

constexpr uint64_t word_span = 64;
constexpr uint64_t region_span = uint64_t{1} << 28U;
constexpr uint64_t address_span = uint64_t{1} << 48U;

/// Zeros that take memory only where they are written.
template <class T>
T* map_once(std::atomic<T*>& place, size_t count) {
  if (T* known = place.load(std::memory_order_acquire)) return known;
  void* made = mmap(nullptr, count * sizeof(T), PROT_READ | PROT_WRITE,
                    MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
  if (made == MAP_FAILED) throw std::bad_alloc();
  T* first = nullptr;
  if (place.compare_exchange_strong(first, static_cast<T*>(made))) return static_cast<T*>(made);
  munmap(made, count * sizeof(T));
  return first;
}

std::atomic<std::atomic<BitWord*>*> regions{nullptr};

BitWord* region_at(uint64_t address, bool makes) {
  if (address >= address_span) return nullptr;
  const uint64_t index = address / region_span;
  if (makes)
    return map_once(map_once(regions, address_span / region_span)[index], region_span / word_span);
  const auto* all = regions.load(std::memory_order_acquire);
  return all ? all[index].load(std::memory_order_acquire) : nullptr;
}

/// Gives `visit` each word, the bits of it that are in the range, and the address of its bit 0,
/// until it returns true.
template <class Visit>
bool each_word(uint64_t address, uint64_t size, bool makes, Visit visit) {
  for (const uint64_t end = address + size; address < end;) {
    const uint64_t stop = std::min(end, (address / region_span + 1) * region_span);
    if (BitWord* words = region_at(address, makes)) {
      uint64_t mask = ~uint64_t{0} << (address % word_span);
      for (uint64_t at = address / word_span * word_span; at < stop; at += word_span) {
        if (stop - at < word_span) mask &= (uint64_t{1} << (stop - at)) - 1;
        if (visit(words[at % region_span / word_span], mask, at)) return true;
        mask = ~uint64_t{0};
      }
    }
    address = stop;
  }
  return false;
}

/// Leaves a word that has these bits untouched, so that it takes no memory.
void change(BitWord& word, uint64_t mask, uint64_t bits) {
  const uint64_t wrong = (word.load(std::memory_order_relaxed) ^ bits) & mask;
  if (wrong == 0) return;
  if (mask == ~uint64_t{0}) {
    word.store(bits, std::memory_order_relaxed);
    return;
  }
  if ((wrong & ~bits) != 0) word.fetch_and(~(wrong & ~bits), std::memory_order_relaxed);
  if ((wrong & bits) != 0) word.fetch_or(wrong & bits, std::memory_order_relaxed);
}

uint64_t number_of(const void* address) { return reinterpret_cast<uint64_t>(address); }

}  // namespace

bool unwritten::any_in(uint64_t address, uint64_t size) {
  return each_word(address, size, false, [](const BitWord& word, uint64_t mask, uint64_t /*at*/) {
    return (word.load(std::memory_order_relaxed) & mask) != 0;
  });
}

uint32_t unwritten::bits_at(uint64_t address, uint32_t size) {
  uint64_t bits = 0;
  each_word(address, size, false, [&](const BitWord& word, uint64_t mask, uint64_t at) {
    const uint64_t own = word.load(std::memory_order_relaxed) & mask;
    bits |= at <= address ? own >> (address - at) : own << (at - address);
    return false;
  });
  return static_cast<uint32_t>(bits);
}

void unwritten::set_bits(uint64_t address, uint32_t size, uint32_t bits) {
  each_word(address, size, bits != 0, [&](BitWord& word, uint64_t mask, uint64_t at) {
    change(word, mask,
           at <= address ? uint64_t{bits} << (address - at) : uint64_t{bits} >> (at - address));
    return false;
  });
}

void unwritten::fill(uint64_t address, uint64_t size, bool is_unwritten) {
  each_word(address, size, is_unwritten, [=](BitWord& word, uint64_t mask, uint64_t /*at*/) {
    change(word, mask, is_unwritten ? ~uint64_t{0} : 0);
    return false;
  });
}

void mark_unwritten(const void* address, size_t size) {
  unwritten::fill(number_of(address), size, true);
}

void mark_written(const void* address, size_t size) {
  unwritten::fill(number_of(address), size, false);
}

void copy_written_state(const void* to, const void* from, size_t size) {
  if (!unwritten::any_in(number_of(from), size)) {
    mark_written(to, size);
    return;
  }
  constexpr size_t piece = 32;
  for (size_t done = 0; done < size; done += piece) {
    const auto count = static_cast<uint32_t>(std::min(piece, size - done));
    const size_t offset = number_of(to) < number_of(from) ? done : size - done - count;
    unwritten::set_bits(number_of(to) + offset, count,
                        unwritten::bits_at(number_of(from) + offset, count));
  }
}

void copy_bytes(std::byte* to, const std::byte* from, size_t size, bool keeps_state) {
  std::memmove(to, from, size);
  keeps_state ? copy_written_state(to, from, size) : mark_written(to, size);
}

void set_words(std::byte* address, uint32_t word, size_t word_size, size_t count) {
  mark_written(address, word_size * count);
  if (word_size == 1) std::memset(address, static_cast<int>(word), count);
  if (word_size == 2) std::fill_n(reinterpret_cast<uint16_t*>(address), count, word);
  if (word_size == 4) std::fill_n(reinterpret_cast<uint32_t*>(address), count, word);
}

}  // namespace kp::engine
