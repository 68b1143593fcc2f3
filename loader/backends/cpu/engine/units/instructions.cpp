#include "backends/cpu/engine/units/instructions.hpp"

#include <algorithm>

namespace kp::engine {
namespace {

constinit std::span<const units::NamedFunction> supplied_queries;

units::ThreadFunction thread_function(std::string_view name) {
  static constexpr auto c_library = std::to_array<units::NamedFunction>({
      {"vprintf", units::call_vprintf},
      {"malloc", units::call_malloc},
      {"__cuda_syscall_aligned_malloc", units::call_aligned_malloc},
      {"free", units::call_free},
  });
  // All streams are alike here, so a thread's own default is too.
  if (name.ends_with("_ptsz")) name = name.substr(0, name.rfind('_'));
  for (const auto list : {supplied_queries, units::device_runtime_functions(), {c_library}}) {
    const auto found = std::ranges::find(list, name, &units::NamedFunction::name);
    if (found != list.end()) return found->function;
  }
  return nullptr;
}

}  // namespace

void units::supply_queries(std::span<const NamedFunction> functions) {
  supplied_queries = functions;
}

size_t units::add_inputs(std::vector<Value>& values, Builder& builder, const ptx::Operand& operand,
                         ptx::Type type) {
  const std::vector<ptx::Operand> elements = builder.elements(operand);
  for (const ptx::Operand& element : elements) values.push_back(builder.input(element, type));
  return elements.size();
}

std::vector<Value> units::outputs_of(Builder& builder, const ptx::Operand& operand) {
  std::vector<Value> values;
  for (const ptx::Operand& element : builder.elements(operand))
    values.push_back(builder.output(element));
  return values;
}

std::span<const NamedLowering> unit_instructions() {
  static constexpr auto all = std::to_array<NamedLowering>({
      {"applypriority", units::lower_cache_advice},
      {"cp", units::lower_cp},
      {"createpolicy", units::lower_createpolicy},
      {"discard", units::lower_cache_advice},
      {"ldmatrix", units::lower_ldmatrix},
      {"mbarrier", units::lower_mbarrier},
      {"mma", units::lower_mma},
      {"movmatrix", units::lower_movmatrix},
      {"suld", units::lower_suld},
      {"suq", units::lower_image_query},
      {"sured", units::lower_sured},
      {"sust", units::lower_sust},
      {"tex", units::lower_tex},
      {"tld4", units::lower_tld4},
      {"txq", units::lower_image_query},
      {"wmma", units::lower_wmma},
  });
  return all;
}

WarpFunction device_function(std::string_view name) {
  if (name == "__assertfail") return units::fail_assertion;
  const units::ThreadFunction function = thread_function(name);
  if (!function) return nullptr;
  return [function](Warp& warp) {
    warp.each_lane([&](uint32_t lane) {
      const uint64_t result = function({warp, lane});
      if (!warp.out.empty()) warp.out[0][lane] = result;
    });
  };
}

}  // namespace kp::engine
