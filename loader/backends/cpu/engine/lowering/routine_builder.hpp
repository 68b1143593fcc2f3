#pragma once

#include "backends/cpu/engine/lowering/scopes.hpp"
#include "backends/cpu/engine/lowering/step_writer.hpp"

namespace kp::engine {

/// An address as a step takes it.
struct Location {
  Value base;
  uint64_t offset = 0;
  ptx::Space space = ptx::Space::generic;  ///< param only for those of the kernel
};

/// Lowers one kernel or function, and gives its names their meaning.
class RoutineBuilder final : public StepWriter {
 public:
  RoutineBuilder(CodeBuilder& builder, const Symbols::Symbol& symbol, Routine& routine);
  /// Throws an Obstacle.
  void build();

  Value input(const ptx::Operand& operand, ptx::Type type) override;
  Value output(const ptx::Operand& operand) override;
  std::vector<ptx::Operand> elements(const ptx::Operand& operand) override;
  Value address(const ptx::Operand& operand, ptx::Space space) override;

  Location locate(const ptx::Operand& operand, ptx::Space space);
  /// Null if nothing has the operand's name.
  const Meaning* find(const ptx::Operand& operand);
  uint32_t label(std::string_view name);

  /// Bytes of the frame, until the scope in hand ends.
  FramePart reserve(uint64_t size, uint32_t alignment);
  Location in_frame(uint64_t offset);
  /// Returns from the function, or ends the kernel's threads.
  void leave();

  /// Lowers a function's body in place of a call, if it can.
  bool inline_call(const Symbols::Symbol& callee, std::span<const ptx::Operand> arguments,
                   std::span<const ptx::Operand> results);
  /// The register that stands for the `.param` variable of `[name]`, if one does.
  std::optional<Value> parameter_register(const ptx::Operand& address, const Access& access);

  [[nodiscard]] bool is_kernel() const { return function_.is_kernel; }

  const size_t module;

 private:
  /// The body in hand: the routine's own, or one that is being inlined.
  struct Context {
    const ptx::Body* body = nullptr;
    Scopes scopes;
    /// For the first statement of each scope, those of its labels and lists of labels.
    std::map<size_t, std::vector<size_t>> labels;
    std::optional<uint32_t> return_block;
    std::optional<uint32_t> call_place;
  };

  void open_body(const ptx::Body& body);
  void lower_statements();
  void declare_parameters();
  void open_scope(size_t first_statement);
  void close_scope();
  void declare(const ptx::Variable& variable);
  void lower(const ptx::Instruction& instruction);
  void note_place(const ptx::Instruction& instruction);

  Meaning* find(std::string_view name);
  const std::vector<Value>& values_of(Meaning& registers);
  Value element_of(Meaning& registers, std::string_view selector);
  Value literal(const ptx::Operand& operand, ptx::Type type);
  /// In checked code, a copy of the address that the checker knows as that variable's.
  Value named(Value address, const ptx::Variable& variable, uint64_t begin);
  Location location_of(const Meaning& meaning);
  Location location_of(const ptx::Operand& operand);

  const ptx::Function& function_;
  Routine& routine_;
  ptx::Body body_;
  Context in_hand_;
  std::vector<const ptx::Body*> inlining_;
  std::map<std::string_view, Meaning> outside_;
  Value frame_{};
  uint32_t frame_top_ = 0;
  uint32_t frame_floor_ = 0;  ///< the end of the last local variable
  std::vector<uint32_t> outer_tops_;
  std::vector<std::pair<Value, FramePart>> result_registers_;
};

/// `%tid.x` and the like; none if it is no special register that the device has.
std::optional<Value> special_register(StepWriter& builder, const ptx::Operand& operand);
bool is_vector_register(std::string_view special_name);

/// A step that uses memory there, with no handler yet; and its input for the address.
Draft::Operation transfer(StepWriter& builder, const Location& at, Access access);
StepWriter::Use address_use(StepWriter& builder, const Location& at);
void load(StepWriter& builder, const Location& from, Access access, const std::vector<Value>& out);
void store(StepWriter& builder, const Location& to, Access access, const std::vector<Value>& in);
/// The access that moves a register of this width.
constexpr Access whole_register(Width width) {
  return {.size = static_cast<uint8_t>(width == Width::wide ? 8 : 4)};
}

/// Whether the sizes of the call's arguments and results are the function's.
bool accepts(const ptx::Function& function, const CallSite& site);

/// The instructions that need more than a Builder.
struct OwnLowering {
  std::string_view name;
  void (*lowering)(Form& form, RoutineBuilder& builder);
};
std::span<const OwnLowering> data_instructions();
std::span<const OwnLowering> atomic_instructions();
std::span<const OwnLowering> warp_instructions();
std::span<const OwnLowering> control_instructions();

}  // namespace kp::engine
