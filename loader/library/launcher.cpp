#include "library/launcher.hpp"

#include <nvtx3/nvToolsExt.h>

#include <algorithm>
#include <cstring>
#include <set>

#include "library/build.hpp"
#include "support/error.hpp"
#include "support/lasting.hpp"

namespace kp {
namespace {

/// A fault may be reported after the library that caused it has gone.
const char* lasting_copy(const std::string& name) {
  struct Names : std::set<std::string> {};
  return Exclusive<Names>()->insert(name).first->c_str();
}

}  // namespace

Launcher::Launcher(Kernel& kernel, Device& device, LaunchWrapper wrapper, const Launcher* next)
    : kernel_(kernel),
      signature_(kernel.signature()),
      device_(device),
      name_(lasting_copy(signature_.name)),
      wrapper_(std::move(wrapper)),
      next_(next) {
  kernel.symbol() ? prepare_symbol(*kernel.symbol()) : prepare_stub(*kernel.stubs());
  // The driver knows the cluster of the code that this GPU runs, but tells nothing of the block.
  RequiredSizes& required = ready_.limits.required;
  required = {signature_.required.block,
              required.cluster[0] != 0 ? required.cluster : signature_.required.cluster,
              signature_.required.grid_of_clusters};
  if (const uint32_t threads = required.block[0] * required.block[1] * required.block[2])
    ready_.best_block = threads;
}

void Launcher::prepare_stub(const kp_function& function) {
  ready_ = device_.prepare(function, kernel_.build().provenance());
  stub_ = entry_for(function, device_.kind()).stub;
  interface_.emplace(signature_);
}

void Launcher::prepare_symbol(const ImageSymbol& symbol) {
  Module& module = symbol.image->module(symbol.module, device_);
  if (const Type* type = signature_.result.type) {
    variable_ = module.variable(symbol.name, type->size);
    return;
  }
  std::vector<size_t> sizes;
  for (const Parameter& parameter : signature_.parameters) {
    sizes.push_back(parameter.type->size);
    offsets_.push_back(parameter.value_offset());
  }
  ready_ = module.kernel(symbol.name, sizes, symbol.launch_bounds);
}

std::unique_ptr<StubArguments> Launcher::run_stub_once(std::byte* frame) const {
  if (!signature_.forwards || !interface_) return nullptr;
  struct Recorder : kp_host {
    const Signature& signature;
    StubArguments& kept;
  };
  auto kept = std::make_unique<StubArguments>();
  kept->values.resize(signature_.frame_size / sizeof(uint64_t));
  kept->addresses.resize(signature_.parameters.size() + 1);
  Recorder recorder{{sizeof(kp_host)}, signature_, *kept};
  recorder.launch_cuda = [](const kp_launch* launch, void** arguments) {
    const auto& own = *static_cast<const Recorder*>(launch->host);
    void** next = own.kept.addresses.data();
    for (const Parameter& parameter : own.signature.parameters) {
      void* place = &own.kept.values[parameter.value_offset() / sizeof(uint64_t)];
      *next++ = std::memcpy(place, *arguments++, parameter.type->size);
    }
    return 0;
  };
  const kp_launch launch{.struct_size = sizeof launch, .host = &recorder};
  interface_->call(stub_, &launch, frame);
  return kept;
}

[[gnu::hot, gnu::flatten]] void Launcher::launch(const Launch& launch) const {
  rarely(wrapper_ != nullptr) ? queue_wrapped(launch) : queue(launch);
}

[[gnu::noinline]] void Launcher::queue_wrapped(const Launch& launch) const {
  wrapper_(launch, [&] { queue(launch); });
}

[[gnu::hot]] void Launcher::queue(const Launch& launch) const {
  struct Start final : StubCall {
    Start(const Launcher& own, const Launch& given) : launcher(own), launch(given) {}
    [[gnu::hot]] int32_t operator()(const kp_launch& ready) const override {
      if (launch.from_stub && launcher.signature_.forwards)
        return ready.host->launch_cuda(&ready, launch.from_stub->addresses.data());
      return launcher.interface_ ? launcher.interface_->call(launcher.stub_, &ready, launch.frame)
                                 : launcher.call_symbol(ready, launch.frame);
    }
    const Launcher& launcher;
    const Launch& launch;
  };

  const auto& [grid, block, shared, cooperative, cluster] = launch.geometry;
  kp_launch description;  // with each field set, as clearing it first is slow
  description.struct_size = sizeof description;
  description.host = nullptr;
  description.name = name_;
  std::memcpy(description.grid, grid.data(), sizeof grid);
  std::memcpy(description.block, block.data(), sizeof block);
  std::memcpy(description.cluster, cluster.data(), sizeof cluster);
  description.shared = shared;
  description.flags = (cooperative ? uint32_t{KP_LAUNCH_GRID_SYNC} : 0) |
                      (launch.has_bare_addresses ? uint32_t{KP_LAUNCH_BARE_ADDRESSES} : 0);
  description.stream = nullptr;
  description.function = ready_.function;
  description.result = launch.result;
  nvtxRangePushA(name_);
  const std::unique_ptr<const char, void (*)(const char*)> range(
      name_, [](const char*) { nvtxRangePop(); });
  launch.queue.run(description, Start(*this, launch));
}

[[gnu::hot, gnu::flatten, gnu::noinline]] int32_t Launcher::call_symbol(const kp_launch& launch,
                                                                        std::byte* frame) const {
  if (signature_.result.type) {
    *static_cast<void**>(launch.result) = variable_;
    return 0;
  }
  PerArgument<void*> values;
  for (const size_t offset : offsets_) values.push_back(frame + offset);
  return launch.host->launch_cuda(&launch, values.data());
}

}  // namespace kp
