#pragma once

#include <exception>
#include <string>

namespace kp {

/// Thrown for a value that does not fit its type.
struct Mismatch : std::exception {
  explicit Mismatch(std::string what) : complaint(std::move(what)) {}

  /// Such as "at .position[2] needs a bool, got 7".
  [[nodiscard]] std::string text() const {
    return path.empty() ? complaint : "at " + path + " " + complaint;
  }

  std::string path;
  std::string complaint;
};

}  // namespace kp
