#pragma once

#include "checking/settings.hpp"

namespace kp::checking {

/// What a comment such as `// kernport: allow race, sync` says of its line. With no kind it
/// excuses all. A reason may follow, after any mark but a comma.
struct Excuse {
  explicit Excuse(std::string_view comment);

  Checks kinds;
  std::string mistake;  ///< a word that stands where a kind should
};

}  // namespace kp::checking
