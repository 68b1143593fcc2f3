#include "call/launcher.hpp"

#include <nvtx3/nvToolsExt.h>

#include <algorithm>
#include <set>

namespace kp {
namespace {

/// A fault may be reported after the library that caused it has gone.
const char* lasting_copy(const std::string& name) {
  static SpinLock lock;
  static auto& names = *new std::set<std::string>;
  const std::scoped_lock guard(lock);
  return names.insert(name).first->c_str();
}

}  // namespace

Launcher::Launcher(const Signature& signature, const ReadyKernel& kernel)
    : signature_(signature), name_(lasting_copy(signature.name)), kernel_(kernel) {
  // The driver knows the cluster of the code that this GPU runs, but tells nothing of the block.
  RequiredSizes& required = kernel_.limits.required;
  required = {signature.required.block,
              required.cluster[0] != 0 ? required.cluster : signature.required.cluster,
              signature.required.grid_of_clusters};
  if (const uint32_t threads = required.block[0] * required.block[1] * required.block[2])
    kernel_.best_block = threads;
}

[[gnu::hot]] void Launcher::launch(const Launch& launch) const {
  if (wrapper_) [[unlikely]] {
    wrapper_(launch, [&] { queue(launch); });
  } else {
    queue(launch);
  }
}

[[gnu::hot]] void Launcher::queue(const Launch& launch) const {
  struct Start final : StubCall {
    Start(const Launcher& own, std::byte* values) : launcher(own), frame(values) {}
    int32_t operator()(const kp_launch& ready) const override {
      return launcher.start(ready, frame);
    }
    const Launcher& launcher;
    std::byte* frame;
  };

  kp_launch description{};
  description.struct_size = sizeof description;
  std::ranges::copy(launch.geometry.grid, description.grid);
  std::ranges::copy(launch.geometry.block, description.block);
  description.shared = launch.geometry.shared;
  std::ranges::copy(launch.geometry.cluster, description.cluster);
  description.name = name_;
  description.result = launch.result;
  if (launch.geometry.cooperative) description.flags = KP_LAUNCH_GRID_SYNC;
  if (launch.has_bare_addresses) description.flags |= KP_LAUNCH_BARE_ADDRESSES;
  description.function = kernel_.function;
  nvtxRangePushA(name_);
  const std::unique_ptr<const char, void (*)(const char*)> range(
      name_, [](const char*) { nvtxRangePop(); });
  launch.queue.run(description, Start(*this, launch.frame));
}

}  // namespace kp
