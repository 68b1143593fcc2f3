#pragma once

#include "memory/buffer.hpp"

/// Fills and copies that are queued, or recorded in a graph.
namespace kp {

void zero_buffer(const SharedBuffer& buffer, Stream& stream);
/// `pattern` is the bytes of one element.
void fill_with(const SharedBuffer& buffer, std::vector<std::byte> pattern, Stream& stream);
void copy_buffer(const SharedBuffer& to, const SharedBuffer& from);
void copy_box(const SharedBuffer& to, Shape to_corner, const SharedBuffer& from, Shape from_corner,
              Shape box);

/// Queues a transfer between two regions, on whichever devices they are.
void queue_transfer(const std::shared_ptr<const Region>& to,
                    const std::shared_ptr<const Region>& from, Transfer transfer);

}  // namespace kp
