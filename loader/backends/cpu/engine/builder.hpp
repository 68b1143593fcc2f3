#pragma once

#include <initializer_list>

#include "backends/cpu/engine/warp.hpp"

/// What the code that gives an instruction its meaning works with.
namespace kp::engine {

/// Thrown for a form that the engine does not know, which makes its kernels GPU-only.
struct Unsupported : std::exception {};

/// A register or a constant.
struct Value {
  uint32_t id;
};

/// An instruction whose modifiers are being taken. One that nothing takes is Unsupported.
class Form {
 public:
  explicit Form(const ptx::Instruction& instruction) : instruction_(instruction) {}

  [[nodiscard]] std::string_view name() const { return instruction_.name; }
  [[nodiscard]] size_t operand_count() const { return instruction_.operands.size(); }
  /// Unsupported if there are too few.
  [[nodiscard]] const ptx::Operand& operator[](size_t index) const {
    if (index >= operand_count()) throw Unsupported();
    return instruction_.operands[index];
  }

  bool take(std::string_view modifier) { return take_one_of({modifier}).has_value(); }
  /// Takes the first modifier that is among these, and gives its index here.
  std::optional<size_t> take_one_of(std::initializer_list<std::string_view> choices);
  /// Takes the first type that is left. Unsupported if there is none.
  ptx::Type take_type();
  /// The last modifier that is a type, taken or not. Unsupported if there is none.
  [[nodiscard]] ptx::Type last_type() const;
  /// Generic if none is named.
  ptx::Space take_space();
  /// 1, or the number of `.v2`, `.v4` or `.v8`.
  uint32_t take_vector();
  /// Takes the hints for caches, such as `.L2::128B`.
  void take_cache_hints();
  [[nodiscard]] bool all_taken() const;

 private:
  template <class Test>
  std::optional<std::string_view> take_if(Test test);

  const ptx::Instruction& instruction_;
  uint32_t taken_ = 0;
};

/// Adds the steps of one instruction to a function. It has dealt with the instruction's guard.
///
/// Steps run in order, and an instruction's output may be one of its inputs, so write that last.
/// An input that is wider than a step needs is cut, and a narrower one gets zeros.
class Builder {
 public:
  /// A register, a special register, a variable's address or a literal, which is converted to
  /// `type`; `!p` is negated.
  virtual Value input(const ptx::Operand& operand, ptx::Type type) = 0;
  /// A register, or `_`.
  virtual Value output(const ptx::Operand& operand) = 0;
  /// The elements of `{a, b}` or of a vector register; or the operand itself.
  virtual std::vector<ptx::Operand> elements(const ptx::Operand& operand) = 0;
  /// What `[a+4]` stands for in that space. Of `[t, {x, y}]`, use input() on each part.
  virtual Value address(const ptx::Operand& operand, ptx::Space space) = 0;
  virtual Value constant(uint64_t bits) = 0;
  virtual Value temporary(Width width) = 0;
  /// The carry flag, a narrow 0 or 1.
  virtual Value carry() = 0;
  [[nodiscard]] virtual Width width_of(Value value) const = 0;

  /// `operation` must last for ever.
  virtual void compute(const Elementwise& operation, Value out,
                       std::initializer_list<Value> in) = 0;
  Value computed(const Elementwise& operation, std::initializer_list<Value> in) {
    const Value out = temporary(operation.result);
    compute(operation, out, in);
    return out;
  }

  /// These steps keep an index in closed form, and usually cost nothing for each thread. Use them
  /// wherever they fit. Each works in the width of `out`, and wraps.
  virtual void move(Value out, Value in) = 0;
  virtual void add(Value out, Value a, Value b) = 0;
  virtual void multiply(Value out, Value a, Value b) = 0;
  /// `a` where the predicate holds, and else `b`.
  virtual void select(Value out, Value predicate, Value a, Value b) = 0;
  /// From narrow to wide.
  virtual void widen(Value out, Value in, bool is_signed) = 0;
  /// Whether a < b, or the opposite if `negated`. `type` is a 32-bit or 64-bit integer.
  virtual void less(Value out, Value a, Value b, ptx::Type type, bool negated) = 0;

  enum class Timing : uint8_t {
    at_once,
    whole_warp,  ///< `.sync.aligned`: first waits for every thread of the warp that has not ended
    polling      ///< its result may be what a loop waits for, so other threads get turns there
  };
  /// Calls `function` for each warp. A predicate is 0 or 1 there, and a narrow input has zeros on
  /// top.
  virtual void each_warp(WarpFunction function, std::vector<Value> out, std::vector<Value> in,
                         Timing timing = Timing::at_once) = 0;

 protected:
  ~Builder() = default;
};

/// Gives the instructions of one name their meaning.
using Lowering = void (*)(Form& form, Builder& builder);
struct NamedLowering {
  std::string_view name;
  Lowering lowering;
};

/// Integers, floats, comparisons, logic and conversions: `arithmetic/`.
std::span<const NamedLowering> arithmetic_instructions();
/// One operation for `second(first(a, b), c)`; null if there is none.
const Elementwise* composition(const Elementwise& first, const Elementwise& second);
/// Textures, matrices, asynchronous copies and their barriers: `units/`.
std::span<const NamedLowering> unit_instructions();

/// A function that PTX declares and the device supplies, such as vprintf; null if it has none such.
/// It has an input for each parameter and an output for the result. One of more than 8 bytes is as
/// many as it has words of 4.
WarpFunction device_function(std::string_view name);

}  // namespace kp::engine
