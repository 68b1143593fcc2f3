#pragma once

#include <kernport/kernport.h>

#include "support/error.hpp"

/// The command asks the loader as any host does, through its C functions.
namespace kp {

inline void check_loader(kp_status status) {
  if (status != KP_OK) throw Error(status, kp_last_error());
}

/// For a function whose last argument is the place for a text.
template <class Function, class... Arguments>
std::string loader_text(Function function, Arguments... arguments) {
  const char* text = nullptr;
  check_loader(function(arguments..., &text));
  return text;
}

}  // namespace kp
