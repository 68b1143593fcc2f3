#pragma once

#include "backends/cpu/engine/core/steps.hpp"
#include "backends/cpu/engine/lowering/code_builder.hpp"
#include "backends/cpu/engine/lowering/draft.hpp"

namespace kp::engine {

constexpr Width width_holding(ptx::Type type) {
  if (type == ptx::Type::pred) return Width::predicate;
  return size_of(type) >= 8 ? Width::wide : Width::narrow;
}

/// The half of a Builder that knows values and steps, and no names.
class StepWriter : public Builder {
 public:
  /// An output or an input, with the width in which its step has it.
  struct Use {
    Value value;
    Width width;
    bool is_signed = false;  ///< how an output extends into a wider register
  };
  /// The output `_`.
  static constexpr Value sink{0};

  Value constant(uint64_t bits) final { return constant(bits, Width::wide); }
  Value constant(uint64_t bits, Width width);
  Value temporary(Width width) final;
  Value new_register(Width width);
  Value carry() final;
  [[nodiscard]] Width width_of(Value value) const final { return draft_.values[value.id].width; }
  [[nodiscard]] std::optional<uint64_t> known(Value value) const {
    return draft_.values[value.id].constant;
  }

  void compute(const Elementwise& operation, Value out, std::initializer_list<Value> in) final;
  void move(Value out, Value in) final;
  void add(Value out, Value a, Value b) final;
  void multiply(Value out, Value a, Value b) final;
  void select(Value out, Value predicate, Value a, Value b) final;
  void widen(Value out, Value in, bool is_signed) final;
  void less(Value out, Value a, Value b, ptx::Type type, bool negated) final;
  void each_warp(WarpFunction function, std::vector<Value> out, std::vector<Value> in,
                 Timing timing = Timing::at_once) final;

  /// Adds a step, with others around it that convert its operands' widths.
  void emit(Draft::Operation operation, const std::vector<Use>& out, const std::vector<Use>& in);
  /// `in` is a, b, c and the members.
  void meet(const steps::Meeting& meeting, Value out, Value predicate, std::array<Value, 4> in);
  /// `__syncwarp`
  void wait_for(Value members);
  Value special(steps::Special which, Width width);
  /// In the value's own width.
  Value plus(Value value, uint64_t number);
  Value high_half(Value value);
  Value as(Value value, Width width);

  uint32_t new_block();
  /// Ends the block in hand with a step after which its threads do not go on.
  void stop(Handler handler);
  void jump(uint32_t block);
  void branch(Value condition, bool negated, uint32_t block);
  /// Has the steps that `write` adds done only where the condition holds.
  void guard(Value condition, bool negated, const std::function<void()>& write);
  /// Goes on into that block, and takes it in hand.
  void enter(uint32_t block);
  /// Ends the launch.
  void trap(std::string text);

  CodeBuilder& whole;

 protected:
  explicit StepWriter(CodeBuilder& builder);
  ~StepWriter() = default;

  Draft draft_;
  uint32_t place_ = 0;
  const ptx::Instruction* instruction_ = nullptr;

 private:
  void append(Draft::Operation operation);
  void convert(Value out, Value in, bool is_signed);
  [[nodiscard]] Width working_width(Value out, Value in) const;

  uint32_t block_ = 0;
  std::optional<Value> carry_;
};

}  // namespace kp::engine
