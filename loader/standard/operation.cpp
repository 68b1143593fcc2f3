#include "standard/operation.hpp"

#include "device/current.hpp"
#include "device/waits.hpp"
#include "launch/launching.hpp"
#include "standard/libraries.hpp"
#include "support/error.hpp"
#include "support/text.hpp"
#include "values/scalar.hpp"

namespace kp {

// NOLINTNEXTLINE(bugprone-exception-escape): the handles are live
Operation::~Operation() { end_passing(); }

void Operation::refuse(const std::string& complaint) const {
  fail(KP_ARGUMENT_ERROR, "std.{}: {}", name_, complaint);
}

void Operation::take_arguments(std::string_view parameters) {
  const bool takes_axis = parameters.ends_with('a');
  const size_t least = parameters.size() - (takes_axis ? 1 : 0);
  if (arguments_.size() < least || arguments_.size() > parameters.size()) {
    refuse(fmt::format("takes {}{}, got {}", counted(least, "argument"),
                       takes_axis ? " and perhaps an axis" : "", arguments_.size()));
  }
  if (std::ranges::none_of(arguments_, is_host_array)) return;
  const auto own = std::ranges::find(arguments_, uint32_t{KP_VALUE_BUFFER}, &kp_value::tag);
  const auto buffer = own == arguments_.end() ? nullptr : handles::find<Buffer>(own->as.bits);
  const auto stream = buffer ? stream_on(buffer->device()) : current_stream();
  Encoder encoder(stream->device());
  if (!stream->feeds_graph()) encoder.take_host_arrays(Encoder::HostArrays::all);
  replaced_.assign(arguments_.begin(), arguments_.end());
  arguments_ = replaced_;
  std::vector<kp_value*> uploaded;
  std::array<std::byte, sizeof(void*)> unused_address{};
  for (size_t index = 0; index < replaced_.size(); ++index) {
    kp_value& value = replaced_[index];
    if (!is_host_array(value)) continue;
    const HostArray array(value.as.array);
    const char role = parameters[index];
    const bool index_list = role == 'i' && array.has(KP_ARRAY_CONVERT);
    if (role == 'v' || role == 'a' || (array.is_untyped() && !index_list)) {
      value = array.plain_value(values_.emplace_front());
      continue;
    }
    const Type& element = index_list ? type_of_dtype(KP_INT64) : *array.type();
    try {
      encoder.store(make_type({Kind::pointer, sizeof(void*), "", &element, role != 'w'}), value,
                    unused_address.data());
    } catch (const Mismatch& mismatch) {
      refuse(fmt::format("argument {} {}", index + 1, mismatch.text()));
    }
    uploaded.push_back(&value);
  }
  uploads_ = std::make_shared<Uploads>(encoder, *stream, false);
  for (size_t index = 0; index < uploaded.size(); ++index)
    *uploaded[index] = pass(uploads_->buffer(index));
}

void Operation::write_back() {
  if (uploads_) uploads_->finish();
}

SharedBuffer Operation::buffer(size_t index, const char* name) {
  const kp_value& value = arguments_[index];
  auto found = value.tag == KP_VALUE_BUFFER ? handles::find<Buffer>(value.as.bits) : nullptr;
  if (!found) refuse(fmt::format("{} needs a buffer, got {}", name, describe_value(value)));
  if (!stream_) stream_ = stream_on(found->device());
  return found;
}

void Operation::require_numbers(const Type& type, const char* name) const {
  if (standard_element_of(type)) return;
  refuse(fmt::format("{} needs 32- or 64-bit integers or floats, got {}", name, type.name));
}

SharedBuffer Operation::numbers(size_t index, const char* name) {
  SharedBuffer found = buffer(index, name);
  require_numbers(found->type(), name);
  return found;
}

SharedBuffer Operation::line(size_t index, const char* name) {
  SharedBuffer found = numbers(index, name);
  if (found->shape().size() == 1) return found;
  refuse(fmt::format("{} needs one axis, got {}. Reshape it.", name, found->shape().size()));
}

const Type& Operation::dtype(size_t index) const {
  return type_of_dtype(scalar<kp_dtype>(KP_UINT32, arguments_[index], "dtype"));
}

void Operation::store(const Type& type, const kp_value& value, std::byte* out,
                      const char* name) const {
  if (store_scalar(type, value, out)) return;
  refuse(fmt::format("{} needs {}, got {}", name, describe_scalar(type), describe_value(value)));
}

Stream& Operation::stream() {
  if (!stream_) stream_ = current_stream();
  return *stream_;
}

KernelHandle& Operation::find(const char* file, const Type& type, const std::string& name) {
  return find_standard_kernel({file, standard_element_of(type)}, name, stream().device());
}

KernelHandle& Operation::find(const char* file, const std::string& name) {
  return find_standard_kernel({file, nullptr}, name, stream().device());
}

void Operation::refuse_recording() {
  if (stream().recording()) refuse("a graph cannot record it. Call it before or after.");
}

void Operation::wait() {
  refuse_recording();
  if (stream().is_captured()) refuse("it cannot wait for a stream that is being captured");
  stream().await();
}

std::shared_ptr<Buffer> Operation::allocate(const Type& type, Shape shape) {
  const waits::Limit limit(waits::unlimited);
  // Later ones are soon let go, so they would only seem to be garbage.
  if (std::exchange(has_allocated_, true))
    return Buffer::create(stream(), type, shape, MemoryKind::device, !may_collect_);
  return allocate_for_host(stream(), type, shape, MemoryKind::device, may_collect_);
}

kp_value Operation::pass(const SharedBuffer& buffer) {
  if (!buffer) return {KP_VALUE_NULL};
  return {KP_VALUE_BUFFER,
          0,
          {.bits = handles_.emplace_back(handles::add(std::const_pointer_cast<Buffer>(buffer)))}};
}

void Operation::end_passing() {
  for (const kp_buffer handle : std::exchange(handles_, {}))
    handles::release(HandleKind::buffer, handle);
}

void Operation::launch(KernelHandle& kernel, size_t threads,
                       std::initializer_list<kp_value> arguments) {
  const waits::Limit limit(waits::unlimited);
  kp_launch_options sized{.threads = {1, {static_cast<int64_t>(threads)}}};
  Stream& own = stream();
  launch_tagged(kernel, own, sized, {arguments.begin(), arguments.size()});
}

void Operation::launch(KernelHandle& kernel, size_t blocks, const std::array<size_t, 3>& block,
                       std::span<const kp_value> arguments) {
  if (blocks == 0) return;
  const waits::Limit limit(waits::unlimited);
  kp_launch_options sized{.grid = {1, {static_cast<int64_t>(blocks)}}, .block = {3, {}}};
  std::ranges::copy(block, sized.block.sizes);
  launch_tagged(kernel, stream(), sized, arguments);
}

kp_value Operation::call(KernelHandle& function, std::span<const kp_value> arguments) {
  const waits::Limit limit(waits::unlimited);
  kp_value result{};
  call_host(function, stream().shared_from_this(), {}, arguments, result);
  return result;
}

kp_value new_handle(const std::shared_ptr<Buffer>& buffer) {
  return {KP_VALUE_BUFFER, 0, {.bits = handles::add(buffer)}};
}

kp_value new_handles(const std::shared_ptr<Buffer>& first, const std::shared_ptr<Buffer>& second) {
  thread_local std::array<kp_value, 2> pair;
  pair = {new_handle(first), new_handle(second)};
  return {KP_VALUE_LIST, 2, {.items = pair.data()}};
}

}  // namespace kp
