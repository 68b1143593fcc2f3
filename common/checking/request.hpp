#pragma once

#include <bitset>
#include <cstdint>
#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "model/launch_limits.hpp"

/// What the CPU device's checker is asked, and what it answers.
namespace kp::checking {

/// Addresses from `begin` up to `end`.
struct Extent {
  [[nodiscard]] bool holds(uint64_t address, uint64_t size) const {
    return address >= begin && address <= end && size <= end - address;
  }

  uint64_t begin = 0;
  uint64_t end = 0;
  bool writable = true;
};

enum class Check : uint8_t { out_of_bounds, misaligned, const_write, race, uninitialized, sync };
constexpr size_t check_count = 6;
using Checks = std::bitset<check_count>;

/// A pointer among a launch's parameters, by itself or in a struct.
struct PointerArgument {
  std::string name;     ///< such as "x" or "image.pixels"
  uint32_t offset = 0;  ///< in Launch::parameters
  /// The buffer or view that it must stay in. With none, that is the allocation it points into.
  std::optional<Extent> extent;
  uint32_t element_size = 0;  ///< 0 if it is unknown
  bool is_const = false;
};

struct SourceLine {
  auto operator<=>(const SourceLine&) const = default;

  std::string file;  ///< empty for a line of the PTX
  uint32_t line = 0;
};

/// What one thread did.
struct Event {
  /// The innermost line of the user's own; if there is none, the outermost of any.
  SourceLine place;
  std::optional<SourceLine> inside;  ///< the library's line that this led to
  Size3 block{};
  Size3 thread{};
  std::string action;  ///< such as "reads x[256]", which follows the thread in a sentence
};

/// One bug.
struct Finding {
  Check kind;
  std::string kernel;
  std::string what;  ///< the parameter or variable; empty for a barrier
  Event event;
  /// A race's other side; where an uninitialised value was read; or where other threads wait.
  std::optional<Event> other;
  std::string summary;           ///< such as "x[256] is past the end of x, which has 256 elements"
  std::string remedy;            ///< a sentence, or empty
  std::optional<int64_t> index;  ///< in elements, and so is the length
  std::optional<int64_t> length;
  uint64_t count = 0;            ///< of the threads' accesses that showed it
  std::vector<SourceLine> also;  ///< further lines that seem to show the same bug
};

/// Asks for a launch to be checked, with the kernels that it launches, and takes the results.
///
/// An access that is out of bounds or misaligned is left out, and reads as zero. A launch that
/// ends in a fault still has its findings. If a finding explains the fault, there is no fault.
struct Checking {
  Checks checks;
  bool is_unoptimised = false;  ///< whether the PTX still has the source's own branches
  /// Pointers that are not listed are recognised by their values, and named by their places.
  std::vector<PointerArgument> arguments;
  /// False for the toolkit's and the system's headers.
  std::function<bool(const std::string& file)> is_users;
  std::function<bool(const SourceLine& place, Check kind)> is_excused;

  std::vector<Finding> findings;     ///< by kernel, and then by line
  std::vector<std::string> omitted;  ///< what could not be checked, each as a phrase
};

}  // namespace kp::checking
