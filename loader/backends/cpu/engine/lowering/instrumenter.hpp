#pragma once

#include <set>

#include "backends/cpu/engine/check/instruments.hpp"
#include "backends/cpu/engine/core/steps.hpp"
#include "backends/cpu/engine/lowering/flow.hpp"

namespace kp::engine {

/// Adds the checker's steps to a draft: a tag beside each value that may have one, and a probe
/// around or before whatever a check must see.
class Instrumenter {
 public:
  Instrumenter(Draft& draft, Instruments& instruments, bool is_kernel)
      : draft_(draft), instruments_(instruments), is_kernel_(is_kernel) {}
  void run();

 private:
  using Operation = Draft::Operation;

  // instrument.cpp
  void find_uses();
  void find_only_read();
  void add_probes(Operation operation);
  void wrap(Operation operation, Handler handler, Site& site);
  void describe_access(const Operation& operation, Site& site) const;
  uint32_t alignment_of(const Operation& operation);
  void watch_decision(uint32_t condition);
  void watch_order(const ptx::Instruction& instruction);
  Site& new_site(Site::Role role, uint32_t place);
  Site& watch(Handler handler, int64_t number = 0);

  // instrument_tags.cpp
  void name_locals();
  void find_tagged(const std::vector<UndefinedValue>& undefined);
  void poison(const UndefinedValue& undefined);
  void add_tag(const Operation& operation);
  void add_meeting_tags(const Operation& operation);
  void add_rule(TagRule rule, uint32_t out, std::span<const uint32_t> in);
  [[nodiscard]] TagRule rule_for(const Operation& operation) const;
  uint32_t tag_of(uint32_t value);
  uint32_t new_value(Width width, std::optional<uint64_t> constant = {});
  void add_step(Step step, std::initializer_list<uint32_t> values);

  // instrument_barriers.cpp
  void find_barrier_paths();
  void watch_passing(uint32_t block);
  void watch_returning(std::span<const Operation> rest);
  void watch_skipping(uint32_t block);

  Draft& draft_;
  Instruments& instruments_;
  const bool is_kernel_;
  std::vector<Operation> written_;  ///< the new operations of the block in hand
  uint32_t place_ = 0;
  uint32_t block_ = 0;
  /// The last vector that was read from a call, and the last store of its elements.
  struct {
    std::vector<uint32_t> elements;
    uint32_t stored = 0;
    uint32_t base = 0;
    int64_t offset = 0;
  } returned_;

  /// These are by value.
  std::vector<bool> is_read_;
  std::vector<bool> decides_;  ///< whether it may decide a branch
  std::vector<bool> is_compared_;
  std::vector<bool> is_address_;
  std::vector<bool> may_be_poison_;
  std::vector<bool> may_point_;
  std::vector<uint32_t> tags_;

  /// These are by block, and empty where the routine can reach no barrier.
  std::vector<Rank> ranks_;
  std::vector<bool> has_work_ahead_;
  std::set<uint32_t> barrier_ranks_;
};

inline bool has_modifier(const ptx::Instruction* instruction,
                         std::initializer_list<std::string_view> words) {
  return instruction &&
         std::ranges::find_first_of(instruction->modifiers, words) != instruction->modifiers.end();
}

inline bool is_named(const ptx::Instruction* instruction,
                     std::initializer_list<std::string_view> names) {
  return instruction && std::ranges::count(names, instruction->name) > 0;
}

/// Whether it is a load or a store.
inline bool is_transfer(const Draft::Operation& operation, bool stores) {
  const Access& access = operation.step.access;
  return access.size != 0 &&
         operation.step.run == (stores ? steps::store(access) : steps::load(access));
}

}  // namespace kp::engine
