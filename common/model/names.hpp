#pragma once

#include <string_view>

namespace kp {

/// What messages call a source that is not a file.
inline constexpr const char* inline_label = "<source>";

/// "ns::scale<float>" gives "scale".
inline std::string_view stem(std::string_view name) {
  constexpr std::string_view anonymous = "(anonymous namespace)::";
  if (name.starts_with(anonymous)) name.remove_prefix(anonymous.size());
  name = name.substr(0, name.find_first_of("<("));
  return name.substr(name.rfind(':') + 1);
}

}  // namespace kp
