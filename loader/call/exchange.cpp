#include "call/exchange.hpp"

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
  if (!own.get()) own.reset(new std::vector<std::shared_ptr<Stream>>);
  auto& streams = *own.get();
  for (const auto& stream : streams) {
    if (stream->native() == native && &stream->device() == &device) return *stream;
  }
  if (streams.size() == most) streams.clear();
  return *streams.emplace_back(device.wrap_stream(native));
}

bool is_dense(const dlpack::Tensor& tensor) {
  int64_t expected = 1;
  for (int32_t axis = tensor.rank; axis-- > 0; expected *= tensor.shape[axis]) {
    if (tensor.strides && tensor.shape[axis] != 1 && tensor.strides[axis] != expected) return false;
  }
  return expected > 0;
}

}  // namespace

Stream* Exchange::stream() const {
  const dlpack::Exchange* api = source_.exchange_api ? &api_of(source_) : nullptr;
  void* native = nullptr;
  if (!api || api->major != 1 || !api->view ||
      api->current_stream(dlpack::on_cuda, device_.identity().index, &native) != 0)
    return nullptr;
  return native ? &wrapped(device_, native) : &device_.default_stream();
}

uint64_t Exchange::address(uint64_t object, const Type& target) const {
  dlpack::Tensor tensor{};
  // NOLINTNEXTLINE(performance-no-int-to-ptr)
  if (object == 0 || api_of(source_).view(reinterpret_cast<void*>(object), &tensor) != 0) return 0;
  const bool fits = tensor.device_type == dlpack::on_cuda &&
                    tensor.device_id == device_.identity().index && target.is_number() &&
                    tensor.code < dlpack::kinds.size() &&
                    dlpack::kinds[tensor.code] == target.kind && tensor.bits == 8 * target.size &&
                    tensor.lanes == 1 && tensor.data && is_dense(tensor);
  return fits ? reinterpret_cast<uint64_t>(tensor.data) + tensor.byte_offset : 0;
}

void Exchange::unlock() {
  if (source_.unlock && source_.relock) lock_ = {source_.relock, source_.unlock()};
}

}  // namespace kp
