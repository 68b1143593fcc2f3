#include "library/launcher.hpp"

#include <nvtx3/nvToolsExt.h>

#include <algorithm>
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

ffi_type* ffi_type_of(const Type& type) {
  switch (type.kind == Kind::enumeration ? type.element->dtype : type.dtype) {
    case KP_BOOL:
    case KP_UINT8: return &ffi_type_uint8;
    case KP_UINT16: return &ffi_type_uint16;
    case KP_UINT32: return &ffi_type_uint32;
    case KP_UINT64: return &ffi_type_uint64;
    case KP_INT8: return &ffi_type_sint8;
    case KP_INT16: return &ffi_type_sint16;
    case KP_INT32: return &ffi_type_sint32;
    case KP_INT64: return &ffi_type_sint64;
    case KP_FLOAT32: return &ffi_type_float;
    case KP_FLOAT64: return &ffi_type_double;
    default: return &ffi_type_pointer;  // or a texture, which is 64 bits too
  }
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
  types_ = {&ffi_type_pointer};
  for (const Parameter& parameter : signature_.parameters) {
    types_.push_back(ffi_type_of(*parameter.type));
    offsets_.push_back(parameter.offset);
  }
  if (ffi_prep_cif(&interface_, FFI_DEFAULT_ABI, static_cast<unsigned>(types_.size()),
                   &ffi_type_sint32, types_.data()) != FFI_OK) {
    fail(KP_LIBRARY_ERROR, "libffi cannot call {}", signature_.text());
  }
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

[[gnu::always_inline]] inline int32_t Launcher::call_stub(const kp_launch& launch,
                                                          std::byte* frame) const {
  const kp_launch* first = &launch;
  PerArgument<void*> values(1 + offsets_.size(), boost::container::default_init);
  void** next = values.data();
  *next++ = static_cast<void*>(&first);
  for (const size_t offset : offsets_) *next++ = frame + offset;
  ffi_sarg status = 0;  // libffi widens a small result to a whole register
  ffi_call(&interface_, stub_, &status, values.data());
  return static_cast<int32_t>(status);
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
    [[gnu::hot, gnu::flatten]] int32_t operator()(const kp_launch& ready) const override {
      return launcher.stub_ ? launcher.call_stub(ready, frame) : launcher.call_symbol(ready, frame);
    }
    const Launcher& launcher;
    std::byte* frame;
  };

  const auto& [grid, block, shared, cooperative, cluster] = launch.geometry;
  kp_launch description{.struct_size = sizeof description,
                        .name = name_,
                        .grid = {grid[0], grid[1], grid[2]},
                        .block = {block[0], block[1], block[2]},
                        .shared = shared,
                        .function = ready_.function,
                        .result = launch.result,
                        .cluster = {cluster[0], cluster[1], cluster[2]}};
  if (cooperative) description.flags = KP_LAUNCH_GRID_SYNC;
  if (launch.has_bare_addresses) description.flags |= KP_LAUNCH_BARE_ADDRESSES;
  nvtxRangePushA(name_);
  const std::unique_ptr<const char, void (*)(const char*)> range(
      name_, [](const char*) { nvtxRangePop(); });
  launch.queue.run(description, Start(*this, launch.frame));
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
