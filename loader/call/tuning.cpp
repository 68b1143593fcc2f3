#include "call/tuning.hpp"

#include <chrono>

#include "graph/step.hpp"
#include "library/variables.hpp"
#include "memory/host_copies.hpp"
#include "support/error.hpp"
#include "support/patience.hpp"

namespace kp {
namespace {

using namespace std::chrono_literals;

constexpr int most_rounds = 9;

std::vector<kp_extent> usual_blocks(int64_t axes) {
  if (axes == 1) return {{1, {32}}, {1, {64}}, {1, {128}}, {1, {256}}, {1, {512}}, {1, {1024}}};
  if (axes == 2) {
    return {{2, {8, 8}},   {2, {32, 4}},  {2, {16, 16}}, {2, {32, 8}},
            {2, {256, 1}}, {2, {32, 16}}, {2, {32, 32}}};
  }
  return {{3, {4, 4, 4}}, {3, {32, 4, 1}}, {3, {8, 8, 4}}, {3, {32, 4, 2}}, {3, {8, 8, 8}}};
}

void copy_bytes(const SharedBuffer& to, const SharedBuffer& from, Stream& stream) {
  submit(stream, {"",
                  {{to, {.writes = true, .is_copy = true}}, {from, {.is_copy = true}}},
                  [&](Queue& queue) { queue.copy({side_of(*to), side_of(*from), to->size}); }});
}

/// Copies of the buffers that a launch writes. Those that overlap do so in their copies too.
class Scratch {
 public:
  Scratch(std::span<const Use> uses, Stream& stream) : stream_(stream) {
    std::vector<Use> sorted(uses.begin(), uses.end());
    std::ranges::sort(sorted, {}, [](const Use& use) { return use.region->address; });
    for (auto begin = sorted.begin(), end = begin; begin != sorted.end(); begin = end) {
      const std::byte* last = begin->region->address + 1;
      bool written = false;
      for (; end != sorted.end() && end->region->address < last; ++end) {
        last = std::max<const std::byte*>(last, end->region->address + end->region->size);
        written = written || end->access.writes;
      }
      if (written) add({begin, end}, last);
    }
  }

  void refresh() const {
    for (const auto& [original, copy] : pairs_) copy_bytes(copy, original, stream_);
  }

  Encoder::Substitutes substitutes;

 private:
  void add(std::span<const Use> group, const std::byte* end) {
    constexpr uintptr_t alignment = 256;
    const std::byte* first = group[0].region->address;
    first -= reinterpret_cast<uintptr_t>(first) % alignment;
    const auto whole = Buffer::create(stream_, type_of_dtype(KP_UINT8), std::array{end - first});
    for (const Use& use : group) {
      const auto original = std::dynamic_pointer_cast<const Buffer>(use.region);
      if (!original) {
        fail(KP_ARGUMENT_ERROR, "tune cannot make a scratch copy of a texture that is written");
      }
      const auto copy = whole->view(static_cast<size_t>(original->address - first),
                                    original->type(), original->shape());
      if (substitutes.try_emplace(original.get(), copy).second) pairs_.emplace_back(original, copy);
    }
  }

  Stream& stream_;
  std::vector<std::pair<SharedBuffer, SharedBuffer>> pairs_;
};

/// A library's variables, and what they held.
class SavedVariables {
 public:
  SavedVariables(const std::shared_ptr<Version>& version, bool wanted, Stream& stream)
      : stream_(stream) {
    if (!wanted) return;
    for (Kernel& variable : version->variables()) {
      if (!variable.signature().result.type || variable.entry().obstacle(stream.device().kind()))
        continue;
      const SharedBuffer own = variable_buffer(version, variable, stream.device());
      pairs_.emplace_back(own, Buffer::create(stream, own->type(), own->shape()));
      copy_bytes(pairs_.back().second, own, stream);
    }
  }

  void restore() const {
    for (const auto& [own, saved] : pairs_) copy_bytes(own, saved, stream_);
  }

 private:
  Stream& stream_;
  std::vector<std::pair<SharedBuffer, SharedBuffer>> pairs_;
};

struct Candidate {
  kp_launch_options options;
  Size3 block;
  std::vector<double> times;
};

/// Leaves out those that are past a limit, unless all are.
std::vector<Candidate> find_candidates(Call& call, kp_launch_options options,
                                       const kp_tuning& tuning) {
  std::vector<kp_extent> blocks(tuning.blocks, tuning.blocks + tuning.block_count);
  if (blocks.empty()) blocks = usual_blocks(options.threads.count);
  const int64_t fixed_shared = options.shared;
  std::vector<Candidate> candidates;
  for (size_t index = 0; index < blocks.size(); ++index) {
    options.block = blocks[index];
    options.shared = fixed_shared;
    try {
      call.plan(options);
      if (!call.geometry()) return {{options}};
      const Size3 block = call.geometry()->block;
      options.shared += tuning.shared_per_thread * block[0] * block[1] * block[2];
      call.plan(options);
      candidates.push_back({options, block});
    } catch (const Error& error) {
      const bool none = candidates.empty() && index + 1 == blocks.size();
      if (none || error.status() != KP_LAUNCH_ERROR) throw;
    }
  }
  return candidates;
}

}  // namespace

std::vector<Timing> tune(Call& call, const std::shared_ptr<Version>& version,
                         std::span<const kp_value> arguments, const kp_launch_options& options,
                         const kp_tuning& tuning, Stream& stream) {
  const std::string& name = call.signature().name;
  if (options.threads.count == 0 || options.block.count != 0) {
    fail(KP_ARGUMENT_ERROR, "{}: tune takes threads, and chooses the block", name);
  }
  if (tuning.shared_per_thread < 0 || tuning.shared_per_thread > Limits().shared) {
    fail(KP_ARGUMENT_ERROR, "{}: a thread cannot have {} bytes of shared memory", name,
         tuning.shared_per_thread);
  }
  const Encoder& encoder = call.frame().encoder();
  if (encoder.hides_uses()) {
    fail(KP_ARGUMENT_ERROR,
         "{}: tune cannot make a scratch copy of what a raw or a stored pointer leads to", name);
  }
  std::vector<Candidate> candidates = find_candidates(call, options, tuning);
  if (!call.geometry()) return {};
  stream.await();
  const patience::Call unlimited;

  const Scratch scratch(encoder.uses(), stream);
  const SavedVariables variables(version, !call.signature().self_contained, stream);
  Call trial(call.kernel(), stream);
  trial.frame().encoder().substitute(scratch.substitutes);
  trial.frame().set_tagged(arguments);
  // The first round only warms up. The candidates take turns, so that all meet the same noise.
  const auto deadline = std::chrono::steady_clock::now() + 1s;
  for (int round = 0; round <= most_rounds; ++round) {
    if (round > 1 && std::chrono::steady_clock::now() > deadline) break;
    for (Candidate& candidate : candidates) {
      trial.plan(candidate.options);
      scratch.refresh();
      const auto start = stream.mark(true);
      try {
        trial.launch(stream);
      } catch (const Error&) {
        variables.restore();
        throw;
      }
      const auto end = stream.mark(true);
      variables.restore();
      end->synchronize();
      if (round > 0) candidate.times.push_back(end->seconds_since(*start));
    }
  }

  std::vector<Timing> timings;
  for (Candidate& candidate : candidates) {
    std::ranges::sort(candidate.times);
    timings.push_back({candidate.block, candidate.times[candidate.times.size() / 2]});
  }
  const auto best = std::ranges::min_element(timings, {}, &Timing::seconds);
  call.plan(candidates[static_cast<size_t>(best - timings.begin())].options);
  return timings;
}

}  // namespace kp
