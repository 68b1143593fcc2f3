#pragma once

#include "backends/cpu/engine/check/accesses.hpp"
#include "backends/cpu/engine/check/reporter.hpp"

namespace kp::engine {

/// Holds each access to its pointer's origin: its bounds, its alignment and its `const`.
class Bounds {
 public:
  /// One access of one thread.
  struct Single {
    uint32_t lane;
    Tag tag;
    ptx::Space space;
    uint64_t address;
    uint32_t size;
    uint32_t alignment;
    bool writes;
  };
  struct Verdict {
    Origin* origin = nullptr;  ///< null if the access is not to be watched
    bool is_refused = false;
    uint64_t address = 0;  ///< in the origin's space
  };

  Bounds(Reporter& reporter, Origins& origins)
      : tile_(reporter.tile), reporter_(reporter), origins_(origins) {}

  /// What all the active threads do at a load, a store or an atomic, if that is plainly right.
  bool check_all(Accesses& accesses, Tag tag);
  /// Reports what is wrong with it.
  Verdict check(const Single& single, uint32_t context);

 private:
  Origin* origin_for(Tag tag, ptx::Space space);
  bool is_alive(Origin& origin);
  [[nodiscard]] bool holds(const Origin& origin, uint64_t address, uint64_t size) const;
  void report_outside(const Single& single, uint32_t context, const Origin& origin,
                      uint64_t address);
  void report_stray(const Single& single, uint32_t context);

  Tile& tile_;
  Reporter& reporter_;
  Origins& origins_;
  Vector* offsets_ = nullptr;  ///< that the last Accesses may refer to
};

/// Such as "writes x[3]".
std::string action_text(const Site& site, bool writes, const std::string& element);

}  // namespace kp::engine
