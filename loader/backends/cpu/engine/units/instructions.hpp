#pragma once

#include "backends/cpu/engine/builder.hpp"
#include "backends/cpu/engine/units/call.hpp"

/// What the files of this folder give to unit_instructions() and device_function().
namespace kp::engine::units {

void lower_cp(Form& form, Builder& builder);
void lower_mbarrier(Form& form, Builder& builder);
void lower_createpolicy(Form& form, Builder& builder);
/// `applypriority` and `discard`.
void lower_cache_advice(Form& form, Builder& builder);

void lower_tex(Form& form, Builder& builder);
void lower_tld4(Form& form, Builder& builder);
/// `txq` and `suq`.
void lower_image_query(Form& form, Builder& builder);
void lower_suld(Form& form, Builder& builder);
void lower_sust(Form& form, Builder& builder);
void lower_sured(Form& form, Builder& builder);

void lower_wmma(Form& form, Builder& builder);
void lower_mma(Form& form, Builder& builder);
void lower_ldmatrix(Form& form, Builder& builder);
void lower_movmatrix(Form& form, Builder& builder);

/// Appends the elements of a vector operand, and gives their number.
size_t add_inputs(std::vector<Value>& values, Builder& builder, const ptx::Operand& operand,
                  ptx::Type type);
std::vector<Value> outputs_of(Builder& builder, const ptx::Operand& operand);

uint64_t call_vprintf(const Call& call);
void fail_assertion(Warp& warp);
/// From the heap of `malloc`; 0 if it has no room.
uint64_t allocate_for(const Call& call, uint64_t size, uint64_t alignment);
uint64_t call_malloc(const Call& call);
uint64_t call_aligned_malloc(const Call& call);
uint64_t call_free(const Call& call);
/// The part of CUDA's runtime that kernels call, without its queries.
std::span<const NamedFunction> device_runtime_functions();

}  // namespace kp::engine::units
