#include "cpu/bodies.hpp"

namespace kp {
namespace {

bool is_attribute(std::string_view word) {
  return word == "__attribute__" || word == "alignas" || word == "decltype";
}

}  // namespace

std::vector<Body> find_bodies(const Tokens& tokens) {
  std::vector<Body> bodies;
  bool has_parameters = false;  // in the declaration so far
  for (size_t at = 0; at < tokens.size(); ++at) {
    const std::string_view text = tokens[at];
    if (text == "(") {
      has_parameters = has_parameters || !is_attribute(tokens[at - 1]);
      at = tokens.closer(at);
    } else if (text == ";" || text == "}") {
      has_parameters = false;
    } else if (text == "{" && has_parameters) {
      const size_t close = tokens.closer(at);
      // In `Point() : x{0}, y{0} {}`, the first two pairs of braces are not the body.
      if (close < tokens.size() && tokens[close + 1] != "," && tokens[close + 1] != "{") {
        bodies.push_back({at, close});
        has_parameters = false;
      }
      at = close;
    }
  }
  return bodies;
}

}  // namespace kp
