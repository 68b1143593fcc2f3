#pragma once

#include <kernport/kernport.h>

#include "support/opened_library.hpp"

// NOLINTNEXTLINE(bugprone-macro-parentheses)
#define LOADER(function) kp::loader().find<decltype(function)>(#function)

/// The command asks the loader as any host does, through its C functions.
namespace kp {

/// It is opened on first use: that takes half of the command's start, and inline source needs none
/// of it.
const OpenedLibrary& loader();

inline void check_loader(kp_status status) {
  if (status != KP_OK) throw Error(status, LOADER(kp_last_error)());
}

/// For a function whose last argument is the place for a text.
template <class Function, class... Arguments>
std::string loader_text(Function function, Arguments... arguments) {
  const char* text = nullptr;
  check_loader(function(arguments..., &text));
  return text;
}

}  // namespace kp
