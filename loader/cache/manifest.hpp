#pragma once

#include <ctime>
#include <map>
#include <optional>
#include <set>

#include "support/file.hpp"

namespace kp {

/// The state of the file system that a cached library was built from.
struct Manifest {
  /// None if a file has changed since `start`, so that it may not be what the compiler read.
  [[nodiscard]] std::optional<std::string> record(const timespec& start) const;

  fs::path library;
  std::set<std::string> by_content;
  std::set<std::string> by_stamp;
  std::map<std::string, bool> places;  ///< whether something is there
};

/// The library of a record, if all that it lists is unchanged. None too if the record is damaged.
std::optional<fs::path> unchanged_library(const std::string& record);

}  // namespace kp
