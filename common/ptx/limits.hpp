#pragma once

#include <cstdint>

/// What the reader refuses, so that no text can take unbounded stack or memory.
namespace kp::ptx {

constexpr uint64_t max_text_size = uint64_t{1} << 30U;
/// Of scopes, and of the brackets and operators of one operand or initial value.
constexpr uint32_t max_nesting = 200;
/// Of one declaration, such as `%r<5>`.
constexpr uint32_t max_registers = 1U << 22U;
constexpr uint64_t max_variable_size = uint64_t{1} << 40U;
constexpr uint32_t max_alignment = 1U << 24U;
constexpr uint32_t max_modifiers = 31;
constexpr uint32_t max_vector_parts = 8;
/// Of a vector in a matrix instruction.
constexpr uint32_t max_fragment_parts = 256;

}  // namespace kp::ptx
