#pragma once

#include <ctime>
#include <map>
#include <optional>
#include <set>

#include "support/file.hpp"

namespace kp {

/// The state of the file system that a cached library was built from.
struct Manifest {
  /// What has changed since `start` may not be what the compiler read, and is recorded as changed.
  [[nodiscard]] std::string record(const timespec& start) const;

  fs::path library;
  std::set<std::string> by_content;
  std::set<std::string> by_stamp;
  std::map<std::string, bool> places;  ///< whether something is there
  bool reusable = true;                ///< false if part of the build failed for a passing reason
};

/// Where the record of a cached library is.
inline fs::path manifest_of(fs::path library) { return library.replace_extension(".manifest"); }

/// With no compiler, the system's headers are missing too, or are no build's.
enum class Compared : uint8_t { all, users_files };

/// The library of a record, if all that it lists is unchanged. None too if the record is damaged.
std::optional<fs::path> unchanged_library(const std::string& record,
                                          Compared compared = Compared::all);

/// A file outside the cache that the build of `record` read, and that has changed since; or one
/// that was not there then, and that the build of `later_record` has read in the place of another.
std::optional<std::string> changed_input(const std::string& record, Compared compared,
                                         const std::string& later_record = "");

}  // namespace kp
