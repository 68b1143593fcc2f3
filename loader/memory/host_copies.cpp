#include "memory/host_copies.hpp"

#include "device/current.hpp"
#include "device/waits.hpp"
#include "memory/ordering.hpp"
#include "memory/unseen_work.hpp"
#include "support/error.hpp"
#include "support/text.hpp"

namespace kp {
namespace {

void require_size(const Buffer& buffer, const Type& type, size_t size) {
  if (size % type.size != 0) {
    fail(KP_ARGUMENT_ERROR, "{} is not a whole number of {} elements, which take {} each",
         counted(size, "byte"), type.name, type.size);
  }
  buffer.require_length(size / type.size);
}

std::shared_ptr<Stream> stream_for_host(Device& device) {
  auto stream = stream_on(device);
  if (stream->feeds_graph()) {
    fail(KP_ARGUMENT_ERROR,
         "a graph cannot record a read or a write by the host. Do it before or after, copy "
         "through a pinned buffer, or use a host step.");
  }
  return stream;
}

}  // namespace

Transfer::Side side_of(const Buffer& buffer) {
  return {buffer.address,
          buffer.storage->kind() == MemoryKind::device ? &buffer.device() : nullptr};
}

void transfer_with_host(const Use& use, const Transfer& transfer, bool may_linger) {
  const auto stream = stream_for_host(use.region->storage->device());
  if (transfer.width == 0) return;
  const UnseenWork unseen(*stream, {&use, 1}, UnseenWork::Copy::with_host);
  if (waits::are_limited()) {
    static_cast<void>(Ordering(*stream, {&use, 1}));
    stream->await();
    unseen.await();
  }
  unseen.wait();
  Ordering ordering(*stream, {&use, 1});
  // Work that Kernport cannot see would not wait for the end of the copy.
  const bool finished =
      stream->copy_with_host(transfer, may_linger && !use.region->storage->is_exposed());
  finished ? ordering.note_finished() : ordering.note_queued();
}

void follow_buffer(const SharedBuffer& buffer, Stream* stream) {
  Storage& storage = *buffer->storage;
  if (stream && stream->is_captured()) return;
  if (stream && storage.is_tracked()) {
    storage.device().refuse_after_fork();
    const std::scoped_lock guard(storage.lock);
    for (Stream* other : storage.log.busy_streams()) stream->follow_uses(*other);
    return;
  }
  if (!storage.device().is_asynchronous()) {
    storage.device().synchronize_on_request();
    return;
  }
  const auto end = storage.end_of_uses();
  if (!end) return;
  await(end);
  end->synchronize();
}

void write_buffer(const SharedBuffer& buffer, std::span<const std::byte> data) {
  buffer->require_writable();
  require_size(*buffer, buffer->type(), data.size());
  transfer_with_host({buffer, {.writes = true, .is_copy = true}},
                     {side_of(*buffer), {const_cast<std::byte*>(data.data())}, data.size()}, true);
}

void write_new_buffer(const SharedBuffer& buffer, std::span<const std::byte> data, Stream& stream) {
  if (!data.empty() && stream.device().is_asynchronous()) {
    const Use use{buffer, {.writes = true, .is_copy = true}};
    Ordering ordering(stream, {&use, 1});
    if (stream.try_queue_write(buffer->address, data)) return ordering.note_queued();
  }
  write_buffer(buffer, data);
}

void read_buffer(const SharedBuffer& buffer, const Type& wanted, std::span<std::byte> data) {
  if (&wanted != &buffer->type()) {
    fail(KP_ARGUMENT_ERROR, "cannot read a buffer of {} as {}", buffer->type().name, wanted.name);
  }
  require_size(*buffer, wanted, data.size());
  transfer_with_host({buffer, {.is_copy = true}}, {{data.data()}, side_of(*buffer), data.size()});
}

}  // namespace kp
