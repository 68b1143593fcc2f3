#include "launch/bound.hpp"

#include "support/error.hpp"

namespace kp {
namespace {

kp_extent extent_of(const Size3& sizes) { return {3, {sizes[0], sizes[1], sizes[2]}}; }

}  // namespace

Bound::Bound(std::shared_ptr<KernelHandle> fixed, Call& call)
    : kernel_(std::move(fixed)),
      device_(call.device()),
      geometry_(call.geometry()),
      signature_(call.signature()),
      frame_(signature_, device_.default_stream()) {
  frame_.set_from(call.frame());
  from_stub_ = call.launcher().run_stub_once(frame_.data());
  for (const Use& use : frame_.encoder().uses()) {
    if (use.region->storage->is_variable()) variables_.push_back(use.region->storage.get());
  }
}

kp_launch_options Bound::options() const {
  if (!geometry_) return {.threads = {1, {0}}};
  return {.grid = extent_of(geometry_->grid),
          .block = extent_of(geometry_->block),
          .shared = geometry_->shared,
          .flags = geometry_->cooperative ? uint64_t{KP_LAUNCH_COOPERATIVE} : 0,
          .cluster = geometry_->cluster[0] != 0 ? extent_of(geometry_->cluster) : kp_extent{}};
}

void Bound::require_fit(const Kernel& kernel) const {
  if (kernel.signature().has_types_of(signature_)) return;
  fail(KP_LIBRARY_ERROR, "a bound launch relies on {}, whose types on {} have changed",
       signature_.text(), device_.id());
}

[[gnu::noinline]] void Bound::refuse_old_variable() const {
  fail(
      KP_ARGUMENT_ERROR,
      "{}: the launch was bound to a variable from before its library was reloaded. Bind it again.",
      signature_.text());
}

void Bound::check(Revision& next) {
  if (device_.is_lost()) return;
  Kernel& kernel = *kernel_->kernels(next, &device_)[0];
  require_fit(kernel);
  try {
    Call(kernel, device_.default_stream()).plan(options());
  } catch (const Error& error) {
    if (error.status() != KP_LAUNCH_ERROR) throw;
    fail(KP_LIBRARY_ERROR, "a bound launch would fail: {}", error.what());
  }
}

}  // namespace kp
