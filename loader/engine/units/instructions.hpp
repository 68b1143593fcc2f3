#pragma once

#include "engine/builder.hpp"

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

/// One thread's call of a device function.
struct Call {
  uint64_t operator[](size_t index) const {
    if (index >= warp.in.size()) fault("it passes too few arguments to a function of the device");
    return warp.in[index][lane];
  }
  [[noreturn]] void fault(std::string text, Fault::Kind kind = Fault::Kind::trap) const {
    warp.fault(lane, kind, std::move(text));
  }
  template <class T>
  [[nodiscard]] T read(uint64_t address) const {
    T value{};
    warp.read(lane, ptx::Space::generic, address, &value, sizeof value, alignof(T));
    return value;
  }
  template <class T>
  void write(uint64_t address, const T& value) const {
    warp.write(lane, ptx::Space::generic, address, &value, sizeof value, alignof(T));
  }

  const Warp& warp;
  uint32_t lane;
};

/// Gives the function's result, or any number if it has none.
using ThreadFunction = uint64_t (*)(const Call& call);

uint64_t call_vprintf(const Call& call);
void fail_assertion(Warp& warp);
uint64_t call_malloc(const Call& call);
uint64_t call_aligned_malloc(const Call& call);
uint64_t call_free(const Call& call);

}  // namespace kp::engine::units
