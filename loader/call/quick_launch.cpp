#include "call/quick_launch.hpp"

#include <boost/container/static_vector.hpp>

#include "device/current.hpp"
#include "device/selection.hpp"
#include "memory/ordering.hpp"
#include "types/scalar.hpp"

namespace kp {
namespace {

constexpr size_t most_slots = 64;
constexpr size_t most_frame = 1024;

using Uses = boost::container::static_vector<Use, most_slots>;

/// As current_stream(), or null.
Stream* borrow_stream(kp_stream named, Device* otherwise) {
  const uint64_t handle = named != 0 ? named : selected_stream();
  if (handle != 0) return handles::borrow<Stream>(handle);
  return otherwise ? &otherwise->default_stream() : nullptr;
}

bool queues(const Stream* stream) {
  return stream && stream->device().is_asynchronous() && !stream->recording();
}

/// 0 unless it plainly fits. A pointer of which an image tells nothing has no element.
uint64_t use_buffer(const Type& pointer, kp_buffer handle, const Device& device, Uses& uses) {
  const Buffer* buffer = handles::borrow<Buffer>(handle);
  if (!buffer || &buffer->device() != &device || buffer->type().holds_addresses ||
      (pointer.element && &buffer->type() != pointer.element &&
       pointer.element->kind != Kind::none) ||
      (buffer->is_read_only() && !pointer.read_only))
    return 0;
  uses.push_back({uncounted<const Region>(buffer), {.writes = !pointer.read_only}});
  return reinterpret_cast<uint64_t>(buffer->address);
}

bool queue(const Launcher& launcher, const Launch& launch, Stream& stream,
           std::span<const Use> uses) {
  Ordering ordering(stream, uses, false);
  // A capture would have to keep what is only borrowed.
  if (!ordering || ordering.is_captured()) return false;
  launcher.launch(launch);
  ordering.note_queued<void>(nullptr);
  return true;
}

/// `value_of(slot, index)` gives each of `count` values. Only a packet has those of a struct's
/// parts.
template <bool Packed, class ValueOf>
bool launch(kp_kernel kernel, Stream* stream, const kp_launch_options& options, size_t count,
            ValueOf value_of, Exchange* exchange) {
  auto* reference = handles::borrow<KernelReference>(kernel);
  const Launcher* launcher =
      reference && queues(stream) ? reference->borrow_launcher(stream->device()) : nullptr;
  if (!launcher || options.flags != 0 ||
      (options.threads.count | options.grid.count | options.block.count) == 0)
    return false;
  const Signature& signature = launcher->signature();
  if (signature.host || !signature.is_packed || (signature.has_addressed && !Packed) ||
      count != signature.slots.size() || count > most_slots || signature.frame_size > most_frame)
    return false;

  alignas(uint64_t) std::array<std::byte, most_frame> frame;
  if (signature.has_addressed) signature.lay_out(frame.data());
  Uses uses;
  for (size_t index = 0; index < count; ++index) {
    const Slot& slot = signature.slots[index];
    const Type& type = *slot.type;
    const kp_value value = value_of(slot, index);
    if (slot.tag != KP_VALUE_BUFFER) {
      if (!store_scalar(type, value, &frame[slot.offset])) return false;
      continue;
    }
    if (value.tag != KP_VALUE_BUFFER) return false;
    const bool foreign = exchange && !handles::is_kind(value.as.bits, HandleKind::buffer);
    const uint64_t address = !foreign ? use_buffer(type, value.as.bits, stream->device(), uses)
                             : type.element ? exchange->address(value.as.bits, *type.element)
                                            : 0;
    if (address == 0 || (address & (type.alignment - 1)) != 0) return false;
    std::memcpy(&frame[slot.offset], &address, sizeof address);
  }
  const auto geometry = plan_geometry(signature.name, options, launcher->kernel().limits);
  if (exchange) exchange->unlock();
  return geometry &&
         queue(*launcher, {*geometry, *stream, frame.data()}, *stream, {uses.data(), uses.size()});
}

}  // namespace

[[gnu::hot]] bool launch_quickly(kp_kernel kernel, const kp_launch_options& options,
                                 std::span<const kp_value> arguments) {
  const Borrowing borrowing;
  const auto value_of = [arguments](const Slot& /*slot*/, size_t index) {
    const kp_value& value = arguments[index];
    return !value.name && value.count == 0 ? value : kp_value{KP_VALUE_OTHER};
  };
  return launch<false>(kernel, borrow_stream(options.stream, started_device()), options,
                       arguments.size(), value_of, nullptr);
}

[[gnu::hot]] bool launch_quickly(const kp_packet& packet, const kp_launch_options& options,
                                 const std::byte* slots, InterpreterLock& lock) {
  const Borrowing borrowing;
  const auto value_of = [slots](const Slot& slot, size_t index) {
    return packed_value(slot, slots, index);
  };
  Device* device = started_device();
  std::optional<Exchange> exchange;
  if (packet.arrays) {
    if ((packet.stream | selected_stream()) != 0 || !device || !device->is_asynchronous())
      return false;
    exchange.emplace(*packet.arrays, *device, lock);
  }
  return launch<true>(packet.kernel,
                      exchange ? exchange->stream() : borrow_stream(packet.stream, device), options,
                      packet.count, value_of, exchange ? &*exchange : nullptr);
}

[[gnu::hot]] bool launch_bound_quickly(kp_bound handle, kp_stream named) {
  const Borrowing borrowing;
  Bound* bound = handles::borrow<Bound>(handle);
  if (!bound) return false;
  Device& device = bound->device();
  const Launcher* launcher = bound->kernel().borrow_launcher(device);
  Stream* stream =
      named == 0 && bound->stream ? bound->stream.get() : borrow_stream(named, &device);
  const auto& geometry = bound->geometry();
  return launcher && geometry && queues(stream) && &stream->device() == &device &&
         !bound->has_old_variable() &&
         queue(*launcher, {*geometry, *stream, bound->frame().data()}, *stream,
               bound->frame().encoder().uses());
}

}  // namespace kp
