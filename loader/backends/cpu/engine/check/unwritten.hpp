#pragma once

#include <cstdint>

/// A bit for each byte of global memory, which is set while nothing has written it.
namespace kp::engine::unwritten {

/// False is certain, and costs little for memory that was never marked.
bool any_in(uint64_t address, uint64_t size);
/// The bits of up to 32 bytes.
uint32_t bits_at(uint64_t address, uint32_t size);
void set_bits(uint64_t address, uint32_t size, uint32_t bits);
void fill(uint64_t address, uint64_t size, bool is_unwritten);

}  // namespace kp::engine::unwritten
