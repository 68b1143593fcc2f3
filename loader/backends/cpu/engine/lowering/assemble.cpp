// Puts a draft's steps in a row, and gives its values slots.
#include <algorithm>
#include <unordered_map>

#include "backends/cpu/engine/core/steps.hpp"
#include "backends/cpu/engine/lowering/draft.hpp"

namespace kp::engine {
namespace {

/// Steps that are entered only at the first. Threads can wait only there.
struct Run {
  uint32_t first = 0;
  uint32_t last = 0;
  std::vector<uint32_t> sources;
  std::vector<uint32_t> live;  ///< the values that are read, from its start on, before a write
};

/// The steps from a value's first write to its last use.
struct Lifetime {
  void reach(uint32_t step) {
    first = std::min(first, step);
    last = std::max(last, step);
  }

  uint32_t first = Draft::none;
  uint32_t last = 0;
  bool crosses_runs = false;
};

class Assembler {
 public:
  Assembler(Draft& draft, Routine& routine)
      : draft_(draft), routine_(routine), lifetimes_(draft.values.size()) {}

  void assemble(const std::vector<uint32_t>& order) {
    line_up(order);
    find_runs();
    find_lifetimes();
    choose_slots();
    write_prologue();
    write_steps();
  }

 private:
  struct Line {
    Draft::Operation operation;
    uint32_t target = Draft::none;  ///< of a branch: a block, and then a line
    bool starts_run = false;
    bool falls_through = true;
  };

  void add_branch(const Draft::Block& block, uint32_t target, bool conditional, bool negated) {
    Line& line = lines_.emplace_back();
    line.operation.step.place = block.place;
    line.operation.step.access.is_signed = negated;
    if (conditional) line.operation.values = {block.condition};
    line.target = target;
    line.falls_through = conditional;
  }

  void line_up(const std::vector<uint32_t>& order) {
    std::vector<uint32_t> starts(draft_.blocks.size(), Draft::none);
    for (size_t at = 0; at < order.size(); ++at) {
      Draft::Block& block = draft_.blocks[order[at]];
      const uint32_t following = at + 1 < order.size() ? order[at + 1] : Draft::none;
      starts[order[at]] = static_cast<uint32_t>(lines_.size());
      for (Draft::Operation& operation : block.operations) lines_.push_back({std::move(operation)});
      if (block.taken != Draft::none) {
        // Of two jumps, the one backwards must be the conditional one, which keeps a loop together.
        if (block.taken == following || starts[block.next] != Draft::none) {
          std::swap(block.taken, block.next);
          block.negated = !block.negated;
        }
        add_branch(block, block.taken, true, block.negated);
      }
      if (block.next == Draft::none) {
        lines_.back().falls_through = false;
      } else if (block.next != following) {
        add_branch(block, block.next, false, false);
      }
    }
    for (Line& line : lines_) {
      if (line.target != Draft::none) line.target = starts[line.target];
    }
  }

  void find_runs() {
    bool after_break = true;
    for (Line& line : lines_) {
      line.starts_run |= after_break || line.operation.parks;
      after_break = line.operation.parks || line.target != Draft::none || !line.falls_through;
      if (line.target != Draft::none) lines_[line.target].starts_run = true;
    }
    for (uint32_t at = 0; at < lines_.size(); ++at) {
      if (lines_[at].starts_run) runs_.push_back({at});
      runs_.back().last = at;
      run_of_.push_back(static_cast<uint32_t>(runs_.size() - 1));
    }
    for (uint32_t run = 0; run < runs_.size(); ++run) {
      const Line& last = lines_[runs_[run].last];
      if (last.falls_through) runs_[run + 1].sources.push_back(run);
      if (last.target != Draft::none) runs_[run_of_[last.target]].sources.push_back(run);
    }
  }

  void find_lifetimes() {
    using Runs = boost::container::small_vector<uint32_t, 1>;
    std::vector<Runs> writers(draft_.values.size());
    std::vector<Runs> readers(draft_.values.size());
    for (uint32_t at = 0; at < lines_.size(); ++at) {
      const Draft::Operation& operation = lines_[at].operation;
      const auto has_this = [&](const Runs& runs) {
        return !runs.empty() && runs.back() == run_of_[at];
      };
      for (size_t i = operation.values.size(); i-- > 0;) {
        const uint32_t value = operation.values[i];
        if (draft_.values[value].constant || draft_.values[value].is_fixed) continue;
        lifetimes_[value].reach(at);
        Runs& own = i < operation.outputs ? writers[value] : readers[value];
        if (!has_this(writers[value]) && !has_this(own)) own.push_back(run_of_[at]);
      }
    }
    std::vector<uint32_t> writes(runs_.size(), Draft::none);
    for (uint32_t value = 0; value < draft_.values.size(); ++value) {
      for (const uint32_t run : writers[value]) writes[run] = value;
      for (Runs& left = readers[value]; !left.empty();) {
        Run& run = runs_[left.back()];
        left.pop_back();
        if (!run.live.empty() && run.live.back() == value) continue;
        draft_.budget.spend(sizeof value * (1 + run.sources.size()));
        run.live.push_back(value);
        lifetimes_[value].reach(run.first);
        lifetimes_[value].crosses_runs = true;
        for (const uint32_t source : run.sources) {
          lifetimes_[value].reach(runs_[source].last);
          if (writes[source] != value) left.push_back(source);
        }
      }
    }
  }

  /// A slot keeps one width. Values that waiting threads can need have slots of their own, since a
  /// write to one of those must keep the other lanes.
  void choose_slots() {
    std::vector<std::pair<uint64_t, uint32_t>> events;
    for (uint32_t value = 0; value < lifetimes_.size(); ++value) {
      if (lifetimes_[value].first == Draft::none) continue;
      events.emplace_back(uint64_t{lifetimes_[value].first} * 2, value);
      events.emplace_back(uint64_t{lifetimes_[value].last} * 2 + 1, value);
    }
    std::ranges::sort(events);
    std::array<std::vector<uint32_t>, 6> unused;
    slots_.resize(draft_.values.size(), Draft::none);
    for (const auto& [time, value] : events) {
      const auto width = static_cast<uint32_t>(draft_.values[value].width);
      auto& spare = unused[width * 2 + (lifetimes_[value].crosses_runs ? 1 : 0)];
      if (time % 2 == 1) {
        spare.push_back(slots_[value]);
      } else if (spare.empty()) {
        slots_[value] = new_slot(0);
        routine_.register_bytes += width * 4;
      } else {
        slots_[value] = spare.back();
        spare.pop_back();
      }
    }
    routine_.slot_words = (routine_.initial.size() + 63) / 64;
  }

  uint32_t new_slot(uint64_t initial) {
    routine_.initial.push_back(initial);
    return static_cast<uint32_t>(routine_.initial.size() - 1);
  }

  uint32_t slot_of(uint32_t value) {
    const auto& constant = draft_.values[value].constant;
    if (!constant) return slots_[value];
    const auto [entry, is_new] = constants_.try_emplace(*constant);
    return is_new ? entry->second = new_slot(*constant) : entry->second;
  }

  void write_slots(const Draft::Operation& operation, Step& step) {
    for (size_t i = 0; i < operation.values.size(); ++i) {
      const uint32_t slot = slot_of(operation.values[i]);
      if (operation.slots) operation.slots->push_back(slot);
      if (!operation.slots || i < step.slots.size()) step.slots.at(i) = slot;
    }
  }

  void write_prologue() {
    for (const Draft::Operation& operation : draft_.prologue) {
      slots_[operation.values[0]] = new_slot(0);
      Step& step = routine_.prologue.emplace_back(operation.step);
      write_slots(operation, step);
    }
  }

  void write_steps() {
    routine_.steps.resize(lines_.size());
    for (uint32_t at = 0; at < lines_.size(); ++at) {
      const auto& [operation, target, starts_run, falls_through] = lines_[at];
      Step& step = routine_.steps[at] = operation.step;
      write_slots(operation, step);
      if (target == Draft::none) continue;
      step.run = steps::branch(falls_through, target <= at);
      step.data = &routine_.steps[target];
      step.number = int64_t{at} + 1 - target;
    }
    draft_.budget.spend(runs_.size() * routine_.slot_words * sizeof(uint64_t));
    routine_.needed.resize(runs_.size() * routine_.slot_words);
    for (size_t index = 0; index < runs_.size(); ++index) {
      const size_t start = index * routine_.slot_words;
      routine_.steps[runs_[index].first].needed = static_cast<uint32_t>(start);
      for (const uint32_t value : runs_[index].live)
        routine_.needed[start + slots_[value] / 64] |= uint64_t{1} << (slots_[value] % 64);
    }
  }

  Draft& draft_;
  Routine& routine_;
  std::vector<Line> lines_;
  std::vector<Run> runs_;
  std::vector<uint32_t> run_of_;
  std::vector<Lifetime> lifetimes_;
  std::vector<uint32_t> slots_;
  std::unordered_map<uint64_t, uint32_t> constants_;
};

}  // namespace

void assemble(Draft& draft, const std::vector<uint32_t>& order, Routine& routine) {
  Assembler(draft, routine).assemble(order);
}

}  // namespace kp::engine
