#include "memory/peer_copies.hpp"

#include "memory/buffer.hpp"
#include "memory/step.hpp"
#include "support/text.hpp"

namespace kp {
namespace {

void copy_on(Stream& stream, const Use& to, const Use& from, const Transfer& transfer) {
  submit(stream, {"", {to, from}, [transfer](Queue& queue) { queue.copy(transfer); }});
}

/// The source's GPU writes pinned or managed memory, at this point of `stream`.
void copy_by_source(Stream& stream, const Use& to, const Use& from, const Transfer& transfer) {
  Stream& sources = from.region->storage->device().default_stream();
  sources.follow(stream);
  copy_on(sources, to, from, transfer);
  stream.follow(sources);
}

void copy_through_host(Stream& stream, const Use& to, const Use& from, Transfer transfer) {
  const auto between = Buffer::create_bytes(stream, transfer.size(), MemoryKind::pinned);
  Transfer out = transfer;
  out.to = transfer.from = {between->address, nullptr, transfer.width, transfer.rows};
  copy_by_source(stream, {between, to.access}, from, out);
  copy_on(stream, to, {between, from.access}, transfer);
}

void queue_peer_copy(Stream& stream, const Use& to, const Use& from, Transfer transfer) {
  const Device& own = stream.device();
  const Device& source = *transfer.from.device;
  if (!transfer.to.device) {
    copy_by_source(stream, to, from, transfer);
  } else if (own.has_peer(source) && !transfer.from.is_array) {
    copy_on(stream, to, from, transfer);
  } else if (own.accessors().empty() && source.accessors().empty()) {
    transfer.by_peer_copy = true;
    copy_on(stream, to, from, transfer);
  } else {
    // With driver 590.48, cuMemcpyPeerAsync writes nothing once a pool has been opened to a peer.
    copy_through_host(stream, to, from, transfer);
  }
}

}  // namespace

bool needs_peer_copy(const Stream& stream, const Transfer& transfer) {
  const Device* source = transfer.from.device;
  return source && source != &stream.device() && source->is_asynchronous();
}

void submit_peer_copy(Stream& stream, const Use& to, const Use& from, const Transfer& transfer) {
  const auto run = [to, from, transfer](Queue& queue) {
    queue_peer_copy(static_cast<Stream&>(queue), to, from, transfer);
  };
  if (Recording* graph = stream.recording()) {
    graph->add(
        {"copy " + counted(transfer.size(), "byte"), {to, from}, run, false, Step::Kind::direct});
  } else {
    run(stream);
  }
}

}  // namespace kp
