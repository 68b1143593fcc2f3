#include <algorithm>

#include "backends/cpu/engine/arithmetic/lowerings.hpp"

namespace kp::engine {
namespace arithmetic {
namespace {

Lowering lowering_named(std::span<const NamedLowering> lowerings, std::string_view name) {
  const auto found = std::ranges::find(lowerings, name, &NamedLowering::name);
  return found == lowerings.end() ? nullptr : found->lowering;
}

void lower_number(Form& form, Builder& builder) {
  const bool is_float = ptx::is_float(form.last_type());
  const Lowering lowering =
      lowering_named(is_float ? float_lowerings() : integer_lowerings(), form.name());
  if (lowering == nullptr) throw Unsupported();
  lowering(form, builder);
}

std::vector<NamedLowering> all_lowerings() {
  std::vector<NamedLowering> all{{"cvt", lower_conversion}};
  for (const auto group : {bit_lowerings(), logic_lowerings(), video_lowerings()})
    all.insert(all.end(), group.begin(), group.end());
  for (const auto group : {integer_lowerings(), float_lowerings()}) {
    for (const NamedLowering& one : group) {
      if (lowering_named(all, one.name) == nullptr) all.push_back({one.name, lower_number});
    }
  }
  return all;
}

}  // namespace
}  // namespace arithmetic

std::span<const NamedLowering> arithmetic_instructions() {
  static const auto& all = *new std::vector(arithmetic::all_lowerings());
  return all;
}

}  // namespace kp::engine
