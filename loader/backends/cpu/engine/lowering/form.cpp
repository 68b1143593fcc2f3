// Takes an instruction's modifiers.
#include <algorithm>

#include "backends/cpu/engine/builder.hpp"

namespace kp::engine {

template <class Test>
std::optional<std::string_view> Form::take_if(Test test) {
  for (size_t index = 0; index < instruction_.modifiers.size(); ++index) {
    if (((taken_ >> index) & 1U) != 0 || !test(instruction_.modifiers[index])) continue;
    taken_ |= 1U << index;
    return instruction_.modifiers[index];
  }
  return std::nullopt;
}

std::optional<size_t> Form::take_one_of(std::initializer_list<std::string_view> choices) {
  const auto found =
      take_if([&](std::string_view word) { return std::ranges::count(choices, word) > 0; });
  if (!found) return std::nullopt;
  return std::ranges::find(choices, *found) - choices.begin();
}

ptx::Type Form::take_type() {
  const auto type = ptx::type_named(take_if(ptx::type_named).value_or(""));
  if (!type) throw Unsupported();
  return *type;
}

ptx::Type Form::last_type() const {
  for (size_t index = instruction_.modifiers.size(); index-- > 0;) {
    if (const auto type = ptx::type_named(instruction_.modifiers[index])) return *type;
  }
  throw Unsupported();
}

ptx::Space Form::take_space() {
  if (take("global")) return ptx::Space::global;
  if (take("const")) return ptx::Space::constant;
  if (take("local")) return ptx::Space::local;
  if (take_one_of({"shared", "shared::cta"})) return ptx::Space::shared;
  if (take_one_of({"param", "param::entry", "param::func"})) return ptx::Space::param;
  return ptx::Space::generic;
}

uint32_t Form::take_vector() {
  const auto index = take_one_of({"v2", "v4", "v8"});
  return index ? 2U << *index : 1;
}

void Form::take_cache_hints() {
  const auto is_hint = [](std::string_view word) {
    return word.starts_with("L1::") || word.starts_with("L2::");
  };
  while (take_if(is_hint)) {
  }
}

bool Form::all_taken() const {
  return static_cast<size_t>(std::popcount(taken_)) == instruction_.modifiers.size();
}

}  // namespace kp::engine
