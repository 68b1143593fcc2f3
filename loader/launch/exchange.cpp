#include "launch/exchange.hpp"

#include "device/current.hpp"
#include "device/selection.hpp"
#include "device/waits.hpp"
#include "memory/buffer.hpp"
#include "memory/dlpack_types.hpp"
#include "support/thread_owned.hpp"

namespace kp {
namespace {

const dlpack::Exchange& api_of(const kp_array_source& source) {
  return *static_cast<const dlpack::Exchange*>(source.exchange_api);
}

/// A thread keeps the wrappers of the streams that it has used lately.
Stream& wrapped(Device& device, void* native) {
  constexpr size_t most = 32;
  static const ThreadOwned<std::vector<std::shared_ptr<Stream>>> own;
  auto& streams = *own;
  for (const auto& stream : streams) {
    if (stream->native() == native && &stream->device() == &device) return *stream;
  }
  if (streams.size() == most) streams.clear();
  return *streams.emplace_back(device.wrap_stream(native));
}

bool is_dense(const dlpack::Tensor& tensor) {
  const Shape shape(tensor.shape, static_cast<size_t>(tensor.rank));
  return std::ranges::count(shape, 0) == 0 && is_row_major(shape, tensor.strides, 1);
}

}  // namespace

Exchange::Exchange(const kp_array_source& source, kp_stream named, InterpreterLock& lock)
    : source_(source), device_(started_device()), lock_(lock) {
  if ((named | selected_stream()) != 0 || !device_ || device_->kind() != DeviceKind::cuda ||
      !source.exchange_api || api_of(source).major != 1 || !api_of(source).view)
    throw waits::WouldBlock();
}

Stream& Exchange::stream() const {
  void* native = nullptr;
  if (api_of(source_).current_stream(dlpack::on_cuda, device_->identity().index, &native) != 0)
    throw waits::WouldBlock();
  return native ? wrapped(*device_, native) : device_->default_stream();
}

kp_value Exchange::decode(const kp_value& slot, const Type& pointer) const {
  if (handles::is_kind(slot.as.bits, HandleKind::buffer)) return slot;
  const Type* target = pointer.element;
  dlpack::Tensor tensor{};
  if (slot.as.bits == 0 || !target || !target->is_number() ||
      api_of(source_).view(std::bit_cast<void*>(slot.as.bits), &tensor) != 0 ||
      tensor.device_type != dlpack::on_cuda || tensor.device_id != device_->identity().index ||
      tensor.code >= dlpack::kinds.size() || dlpack::kinds[tensor.code] != target->kind ||
      tensor.bits != 8 * target->size || tensor.lanes != 1 || !tensor.data || !is_dense(tensor))
    throw waits::WouldBlock();
  return {
      KP_VALUE_ADDRESS, 0, {.bits = reinterpret_cast<uint64_t>(tensor.data) + tensor.byte_offset}};
}

void Exchange::unlock() {
  if (source_.unlock && source_.relock) lock_ = {source_.relock, source_.unlock()};
}

}  // namespace kp
