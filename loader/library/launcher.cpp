#include "library/launcher.hpp"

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
  if (!ready_.function || !signature_.childless || (interface_ && !signature_.forwards)) return;
  size_t bytes = 0;
  for (const Parameter& parameter : signature_.parameters) bytes += parameter.type->size;
  shortcut_ = device_.prepare_shortcut(ready_, signature_.parameters.size(), bytes);
}

void Launcher::prepare_stub(const kp_function& function) {
  ready_ = device_.prepare(function, kernel_.build().provenance());
  stub_ = entry_for(function, device_.kind()).stub;
  interface_.emplace(signature_);
  for (const Parameter& parameter : signature_.parameters) offsets_.push_back(parameter.offset);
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
  const Start call(*this, frame);
  call(launch);
  return kept;
}

[[gnu::noinline]] void Launcher::queue_wrapped(const Launch& launch) const {
  wrapper_(launch, [&] { queue(launch); });
}

[[gnu::hot]] void Launcher::Start::start(const kp_launch& launch) const {
  if (!launcher_.interface_) [[unlikely]] {
    *static_cast<void**>(launch.result) = launcher_.variable_;
    return;
  }
  launch_ = &launch;
  launcher_.interface_->call(launcher_.stub_, &status_, values_.data());
}

}  // namespace kp
