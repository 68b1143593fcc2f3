#pragma once

#include "memory/buffer.hpp"

/// Between a buffer and the host's ordinary memory. That is free again on return.
namespace kp {

void write_buffer(const SharedBuffer& buffer, std::span<const std::byte> data);
/// The same for one that has just been allocated on `stream`. A small one waits for nothing.
void write_new_buffer(const SharedBuffer& buffer, std::span<const std::byte> data, Stream& stream);
void read_buffer(const SharedBuffer& buffer, const Type& wanted, std::span<std::byte> data);

/// Runs a transfer, whose other side is the host's, in order with the region's other uses. It
/// has finished on return, unless it `may_linger`.
void transfer_with_host(const Use& use, const Transfer& transfer, bool may_linger = false);

/// Has `stream` wait for all that Kernport has queued on the buffer; with null, the host.
void follow_buffer(const SharedBuffer& buffer, Stream* stream);

/// The side of a transfer that is the whole of a buffer.
Transfer::Side side_of(const Buffer& buffer);

}  // namespace kp
