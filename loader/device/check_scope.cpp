#include "device/check_scope.hpp"

#include <utility>

namespace kp {
namespace {

thread_local CheckScope* innermost_scope = nullptr;

}  // namespace

CheckScope::CheckScope(const void* function, checking::Checks checks,
                       const checking::Sources& sources, std::vector<CheckedPointer> pointers)
    : function_(function),
      pointers_(std::move(pointers)),
      host_call_{checks, sources, report, {pointers_.begin(), pointers_.end()}, &launches},
      entered_(innermost_scope, this) {}

CheckScope* CheckScope::of(const void* function) {
  return innermost_scope && innermost_scope->function_ == function ? innermost_scope : nullptr;
}

}  // namespace kp
