#include "launch/exchange.hpp"

#include "device/current.hpp"
#include "device/selection.hpp"
#include "device/waits.hpp"

namespace kp {
namespace {

const dlpack::Exchange& api_of(const kp_array_source& source) {
  return *static_cast<const dlpack::Exchange*>(source.exchange_api);
}

}  // namespace

Exchange::Exchange(const kp_array_source& source, kp_stream named, InterpreterLock& lock)
    : source_(source), device_(started_device), lock_(lock) {
  if ((named | own_thread().selected_stream) != 0 || !device_ ||
      device_->kind() != DeviceKind::cuda || !source.exchange_api || api_of(source).major != 1 ||
      !api_of(source).view)
    throw waits::WouldBlock();
}

void* Exchange::stream() const {
  void* native = nullptr;
  if (api_of(source_).current_stream(dlpack::on_cuda, device_->identity().index, &native) != 0)
    throw waits::WouldBlock();
  return native;
}

kp_value Exchange::decode(const kp_value& slot) {
  if (handles::is_kind(slot.as.bits, HandleKind::buffer)) return slot;
  auto& [layout, tensor] = tensors_.emplace_front();
  if (slot.as.bits == 0 || api_of(source_).view(std::bit_cast<void*>(slot.as.bits), &layout) != 0)
    throw waits::WouldBlock();
  tensor.dlpack = &layout;
  return {KP_VALUE_TENSOR, 0, {.tensor = &tensor}};
}

void Exchange::unlock() {
  if (source_.unlock && source_.relock) lock_ = {source_.relock, source_.unlock()};
}

}  // namespace kp
