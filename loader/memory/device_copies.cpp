#include "memory/device_copies.hpp"

#include <fmt/ranges.h>

#include <cstring>

#include "device/current.hpp"
#include "device/waits.hpp"
#include "memory/host_copies.hpp"
#include "memory/peer_copies.hpp"
#include "memory/step.hpp"
#include "memory/written.hpp"
#include "support/error.hpp"
#include "support/text.hpp"

namespace kp {
namespace {

constexpr Access written{.writes = true, .is_copy = true};
constexpr Access read{.writes = false, .is_copy = true};

void set_words(Queue& queue, std::byte* address, const std::byte* word, size_t word_size,
               size_t count) {
  constexpr size_t most = size_t{1} << 30U;
  uint32_t bits = 0;
  std::memcpy(&bits, word, word_size);
  for (size_t done = 0; done < count; done += most) {
    queue.set(address + done * word_size, bits, word_size, std::min(most, count - done));
  }
}

/// CUDA sets words of up to 4 bytes. A longer pattern is set once, and then doubled.
void repeat(Queue& queue, const Region& region, const std::vector<std::byte>& pattern) {
  size_t word_size = 1;
  for (const size_t size : {1U, 2U, 4U}) {
    if ((reinterpret_cast<uintptr_t>(region.address) | pattern.size()) % size != 0) break;
    word_size = size;
    if (std::memcmp(pattern.data(), pattern.data() + size, pattern.size() - size) != 0) continue;
    set_words(queue, region.address, pattern.data(), size, region.size / size);
    return;
  }
  for (size_t at = 0; at < pattern.size(); at += word_size) {
    set_words(queue, region.address + at, &pattern[at], word_size, 1);
  }
  for (size_t done = pattern.size(); done < region.size; done *= 2) {
    queue.copy({{region.address + done}, {region.address}, std::min(done, region.size - done)});
  }
}

void check_copy(const Buffer& to, const Buffer& from) {
  to.require_writable();
  if (&from.type() == &to.type()) return;
  fail(KP_ARGUMENT_ERROR, "cannot copy {} elements to a buffer of {}", from.type().name,
       to.type().name);
}

/// The bytes from a box's first element to its last, and its side of a transfer.
std::pair<SharedBuffer, Transfer::Side> locate(const Buffer& buffer, Shape corner, Shape box) {
  const std::vector<int64_t>& shape = buffer.shape();
  bool fits = shape.size() == box.size();
  int64_t first = 0;
  int64_t last = 0;
  for (size_t axis = 0; fits && axis < box.size(); ++axis) {
    fits = corner[axis] >= 0 && box[axis] >= 0 && box[axis] <= shape[axis] - corner[axis];
    first = fits ? first * shape[axis] + corner[axis] : 0;
    last = fits ? last * shape[axis] + corner[axis] + box[axis] - 1 : 0;
  }
  if (!fits) {
    fail(KP_ARGUMENT_ERROR, "a box of ({}) at ({}) does not fit in a buffer of the shape ({})",
         fmt::join(box, ", "), fmt::join(corner, ", "), fmt::join(shape, ", "));
  }
  const bool empty = std::ranges::count(box, 0) > 0;
  const size_t item = buffer.type().size;
  const auto span = buffer.view(empty ? 0 : static_cast<size_t>(first) * item, buffer.type(),
                                std::array{empty ? 0 : last - first + 1});
  Transfer::Side side = side_of(*span);
  side.pitch = static_cast<size_t>(shape.back()) * item;
  if (shape.size() > 1) side.rows = static_cast<size_t>(shape[shape.size() - 2]);
  return {span, side};
}

/// A CPU device's memory is the host's.
void transfer_between_kinds(const Use& to, const Use& from, Transfer transfer) {
  const bool upload = to.region->storage->device().kind() == DeviceKind::cuda;
  Device& cpu = (upload ? from : to).region->storage->device();
  (upload ? transfer.from : transfer.to).device = nullptr;
  if (current_stream()->recording()) {
    fail(KP_ARGUMENT_ERROR, "a graph cannot copy between a GPU and the CPU device");
  }
  cpu.await();
  stream_on((upload ? to : from).region->storage->device())->await();
  const waits::Limit limit(waits::unlimited);
  if (cpu.is_asynchronous()) cpu.synchronize();
  cpu.execute([&] {
    transfer_with_host(upload ? to : from, transfer);
    if (upload) return;
    note_work({&to, 1});
    note_unseen_writes({&to, 1});
  });
}

}  // namespace

void queue_transfer(const std::shared_ptr<const Region>& to,
                    const std::shared_ptr<const Region>& from, Transfer transfer) {
  const size_t size = transfer.size();
  if (size == 0) return;
  if (to->storage->device().kind() != from->storage->device().kind()) {
    transfer_between_kinds({to, written}, {from, read}, transfer);
    return;
  }
  // Every GPU reaches pinned and managed memory, so the one in use may copy its own into that.
  const bool by_source = !transfer.to.device && &to->storage->device() != transfer.from.device &&
                         transfer.from.device == &current_device();
  const auto stream = stream_on((by_source ? from : to)->storage->device());
  if (needs_peer_copy(*stream, transfer)) {
    submit_peer_copy(*stream, {to, written}, {from, read}, transfer);
    return;
  }
  Step step{"copy " + counted(size, "byte"),
            {{to, written}, {from, read}},
            [transfer](Queue& queue) { queue.copy(transfer); }};
  if (to->overlaps(*from)) {
    const auto between = Buffer::create_bytes(*stream, size);
    Transfer there = transfer;
    there.to = {between->address, &between->device(), transfer.width, transfer.rows};
    transfer.from = there.to;
    step.uses.push_back({between, written});
    step.run = [there, back = transfer](Queue& queue) {
      queue.copy(there);
      queue.copy(back);
    };
  }
  submit(*stream, std::move(step));
}

void fill_with(const SharedBuffer& buffer, std::vector<std::byte> pattern, Stream& stream) {
  if (buffer->size == 0) return;
  submit(stream, {"fill " + counted(buffer->size, "byte"),
                  {{buffer, written}},
                  [buffer, bytes = std::move(pattern)](Queue& on) { repeat(on, *buffer, bytes); }});
}

void zero_buffer(const SharedBuffer& buffer, Stream& stream) {
  fill_with(buffer, {std::byte{0}}, stream);
}

void copy_buffer(const SharedBuffer& to, const SharedBuffer& from) {
  check_copy(*to, *from);
  to->require_length(from->length());
  if (to->address != from->address)
    queue_transfer(to, from, {side_of(*to), side_of(*from), to->size});
  if (to->type().holds_addresses)
    to->storage->refer(to->address, to->size, from->storage->referenced());
}

void copy_box(const SharedBuffer& to, Shape to_corner, const SharedBuffer& from, Shape from_corner,
              Shape box) {
  check_copy(*to, *from);
  if (box.empty() || box.size() > 3) {
    fail(KP_ARGUMENT_ERROR, "a box has one to three axes, got {}", box.size());
  }
  const auto [to_span, to_side] = locate(*to, to_corner, box);
  const auto [from_span, from_side] = locate(*from, from_corner, box);
  const auto extent = [&](size_t axis) {
    return axis < box.size() ? static_cast<size_t>(box[box.size() - 1 - axis]) : 1;
  };
  queue_transfer(to_span, from_span,
                 {to_side, from_side, extent(0) * to->type().size, extent(1), extent(2)});
  if (to->type().holds_addresses) to->storage->refer(to->address, 0, from->storage->referenced());
}

}  // namespace kp
