#include "launch/tensor_streams.hpp"

#include "device/current.hpp"
#include "support/error.hpp"
#include "support/thread_owned.hpp"

namespace kp {
namespace {

/// A thread keeps the wrappers of the streams that it has used lately.
[[gnu::noinline]] Stream& wrapped(Device& device, void* native) {
  constexpr size_t most = 32;
  static const ThreadOwned<std::vector<std::shared_ptr<Stream>>> own;
  auto& streams = *own;
  for (const auto& stream : streams) {
    if (stream->native() == native && &stream->device() == &device) return *stream;
  }
  if (streams.size() == most) streams.clear();
  return *streams.emplace_back(device.wrap_stream(native));
}

}  // namespace

[[gnu::hot]] TensorStreams::TensorStreams(Borrowing& borrowing, kp_stream named, void* native)
    : launch(&borrow_stream(borrowing, named)) {
  Device& device = launch->device();
  if (device.kind() != DeviceKind::cuda || launch->recording())
    fail(KP_ARGUMENT_ERROR, "only a launch that runs on a GPU now can borrow tensors");
  if (launch->native() != native) {
    owners = native ? &wrapped(device, native) : &device.default_stream();
    if (named == 0 && own_thread().selected_stream == 0) launch = owners;
    if (launch == owners) owners = nullptr;
    // A binding selects the default stream to choose a device, and also to choose that stream.
    if (named == 0 && owners && launch == &device.default_stream())
      fail(KP_ARGUMENT_ERROR, "the tensors' stream is not the selected one. Name the launch's.");
  }
  if (launch->feeds_graph() || (owners && owners->feeds_graph()))
    fail(KP_ARGUMENT_ERROR, "a captured launch cannot borrow tensors");
}

}  // namespace kp
