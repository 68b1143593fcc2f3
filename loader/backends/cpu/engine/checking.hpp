#pragma once

#include <bitset>
#include <boost/noncopyable.hpp>
#include <functional>

#include "backends/cpu/engine/known_memory.hpp"
#include "backends/cpu/engine/launch.hpp"

/// Finding the bugs inside a kernel, as it runs. docs/architecture.md says how.
namespace kp::engine {

using checking::Check;
using checking::check_count;
using checking::Checking;
using checking::Checks;
using checking::Event;
using checking::Finding;
using checking::PointerArgument;
using checking::SourceLine;

/// What run() does with a launch that has a Checking.
std::optional<Fault> run_checked(const Launch& launch, WorkerPool& pool);

/// Which bytes of global memory nothing has written yet. Checked kernels keep this up to date, and
/// whatever else writes must say so. A range counts as written when a KnownMemory is made for it,
/// and when that is destroyed. Any thread may call these.
void mark_unwritten(const void* address, size_t size);
void mark_written(const void* address, size_t size);
/// For a copy from one range to another, which may overlap.
void copy_written_state(const void* to, const void* from, size_t size);

/// Each writes the bytes, and says so. A copy within the device's memory `keeps_state`.
void copy_bytes(std::byte* to, const std::byte* from, size_t size, bool keeps_state);
void set_words(std::byte* address, uint32_t word, size_t word_size, size_t count);

/// Has a kernel's use of this range reported as a use after free, for as long as this exists. The
/// owner keeps the memory from being used again meanwhile, and has destroyed its KnownMemory.
class FreedMemory : boost::noncopyable {
 public:
  FreedMemory(const void* address, size_t size);
  ~FreedMemory();

 private:
  uint64_t begin_;
};

}  // namespace kp::engine
