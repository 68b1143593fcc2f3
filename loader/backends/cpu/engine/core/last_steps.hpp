#pragma once

#include "backends/cpu/engine/core/lane_mask.hpp"

namespace kp::engine {

/// The last steps of tiles that end by computing one array of global memory from others. No block
/// can count on when another does that, so those of several tiles are done in a row: a processor
/// stops reading ahead at each pause in a pass through memory.
class LastSteps {
 public:
  /// An array; or with none, one number for all the lanes.
  struct Input {
    const void* array = nullptr;
    uint64_t number = 0;
  };

  void add(const Elementwise& operation, const std::array<Input, 4>& inputs, void* out,
           uint32_t warps) {
    bool is_alike = operation_ == &operation;
    for (size_t i = 0; i < operation.arity; ++i) is_alike &= inputs[i].number == numbers_[i];
    if (!is_alike || count_ == steps_.size()) {
      finish();
      prepare(operation, inputs);
    }
    LaneArrays& arrays = steps_[count_++];
    arrays.out = out;
    arrays.warps = warps;
    for (size_t i = 0; i < operation.arity; ++i) {
      arrays.in[i] = inputs[i].array ? inputs[i].array : spread_[i].data();
      arrays.varies[i] = inputs[i].array ? all_bits : 0;
    }
  }

  void finish() {
    for (size_t i = 0; i < count_; ++i) operation_->many(steps_[i]);
    count_ = 0;
  }

 private:
  void prepare(const Elementwise& operation, const std::array<Input, 4>& inputs) {
    operation_ = &operation;
    for (size_t i = 0; i < operation.arity; ++i) {
      numbers_[i] = inputs[i].number;
      spread_[i].fill(repeated(numbers_[i], operation.inputs[i]));
    }
  }

  const Elementwise* operation_ = nullptr;
  size_t count_ = 0;
  std::array<uint64_t, 4> numbers_{};
  alignas(32) std::array<std::array<uint64_t, warp_size>, 4> spread_{};
  std::array<LaneArrays, 64> steps_{};
};

}  // namespace kp::engine
