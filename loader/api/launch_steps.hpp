#pragma once

#include "api/boundary.hpp"
#include "call/overloads.hpp"
#include "call/quick_launch.hpp"

/// What direct and bound launches have in common.
namespace kp {

using Arguments = std::span<const kp_value>;

inline kp_launch_options read_options(const void* given) {
  return read_struct<kp_launch_options>(given, "kp_launch_options");
}

inline std::shared_ptr<Kernel> choose(const KernelReference& reference, Arguments arguments,
                                      Stream& stream) {
  return reference.candidates.size() == 1 ? reference.current()
                                          : choose_overload(reference, arguments, stream);
}

inline void require_kernel(const Kernel& kernel) {
  if (!kernel.signature().host) return;
  fail(KP_ARGUMENT_ERROR, "{} is a host function, so it takes no launch size",
       kernel.signature().text());
}

/// Returns false, having done nothing, if it would have to wait and may not.
bool launch_bound(kp_bound handle, kp_stream named, bool may_block);

}  // namespace kp
