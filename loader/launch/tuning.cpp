#include "launch/tuning.hpp"

#include <fmt/ranges.h>

#include <chrono>

#include "device/waits.hpp"
#include "launch/agreement.hpp"
#include "launch/trial_memory.hpp"
#include "support/required.hpp"

namespace kp {
namespace {

using namespace std::chrono_literals;

constexpr int most_rounds = 9;

/// The first two are the least likely to overrun a shared tile, and show whether the result depends
/// on the block before a larger one runs.
std::vector<kp_extent> usual_blocks(int64_t axes) {
  if (axes == 1) return {{1, {32}}, {1, {64}}, {1, {128}}, {1, {256}}, {1, {512}}, {1, {1024}}};
  if (axes == 2) {
    return {{2, {8, 4}},  {2, {8, 8}},   {2, {16, 16}}, {2, {32, 4}},
            {2, {32, 8}}, {2, {256, 1}}, {2, {32, 16}}, {2, {32, 32}}};
  }
  return {{3, {4, 4, 2}},  {3, {4, 4, 4}},  {3, {8, 8, 4}},
          {3, {32, 4, 1}}, {3, {32, 4, 2}}, {3, {8, 8, 8}}};
}

struct Candidate {
  kp_launch_options options;
  Size3 block;
  std::vector<double> times;
};

/// Plans `call` with the block. Its geometry is none if there is no thread to run.
Candidate plan_candidate(Call& call, kp_launch_options options, const kp_extent& block,
                         const kp_tuning& tuning) {
  options.block = block;
  call.plan(options);
  if (!call.geometry()) return {options};
  const Size3 size = call.geometry()->block;
  options.shared += tuning.shared_per_thread * size[0] * size[1] * size[2];
  call.plan(options);
  return {options, size};
}

/// The reference comes first, if there is one. Leaves out those that are past a limit, unless all
/// are.
std::vector<Candidate> find_candidates(Call& call, const kp_launch_options& options,
                                       const kp_tuning& tuning) {
  std::vector<kp_extent> blocks(tuning.blocks, tuning.blocks + tuning.block_count);
  if (blocks.empty()) blocks = usual_blocks(options.threads.count);
  std::vector<Candidate> candidates;
  if (tuning.reference.count != 0)
    candidates.push_back(plan_candidate(call, options, tuning.reference, tuning));
  // A static shared array has room for the reference, and perhaps for no more.
  const bool is_bounded = !candidates.empty() && tuning.block_count == 0 &&
                          call.launcher().ready().limits.static_shared > 0;
  for (size_t index = 0; index < blocks.size(); ++index) {
    try {
      const Candidate candidate = plan_candidate(call, options, blocks[index], tuning);
      const bool is_new = std::ranges::count(candidates, candidate.block, &Candidate::block) == 0;
      if (is_new && (!is_bounded ||
                     std::ranges::equal(candidate.block, candidates[0].block, std::less_equal())))
        candidates.push_back(candidate);
    } catch (const Error& error) {
      const bool none = candidates.empty() && index + 1 == blocks.size();
      if (none || error.status() != KP_LAUNCH_ERROR) throw;
    }
  }
  return candidates;
}

/// Runs a kernel on scratch memory.
class Trial {
 public:
  Trial(Call& call, std::span<const kp_value> arguments, Stream& stream)
      : stream_(stream),
        memory_(call.frame().encoder().uses(),
                call.signature().self_contained
                    ? TrialMemory::Builds()
                    : TrialMemory::Builds{call.kernel().build().shared_from_this()},
                stream),
        call_(call.kernel(), stream) {
    call_.frame().encoder().substitute(memory_.substitutes());
    call_.frame().set_tagged(arguments);
  }

  /// Gives its seconds, and its result if there is a place for that.
  double run(const Candidate& candidate, TrialMemory::Result* result = nullptr) {
    call_.plan(candidate.options);
    memory_.refresh();
    const auto start = stream_.mark(true);
    std::shared_ptr<Event> end;
    try {
      call_.submit(stream_);
      end = stream_.mark(true);
      if (result) *result = memory_.read();
    } catch (const Error&) {
      memory_.restore();
      throw;
    }
    memory_.restore();
    end->synchronize();
    return end->seconds_since(*start);
  }

 private:
  Stream& stream_;
  TrialMemory memory_;
  Call call_;
};

/// Runs each candidate once, which also warms it up, and drops those that disagree with the first.
void keep_agreeing(std::vector<Candidate>& candidates, Trial& trial, const kp_tuning& tuning,
                   const std::string& name) {
  const bool compares = (tuning.flags & KP_TUNE_ANY_RESULT) == 0 && candidates.size() > 1;
  TrialMemory::Result reference;
  TrialMemory::Result result;
  trial.run(candidates[0], compares ? &reference : nullptr);
  for (auto candidate = candidates.begin() + 1; candidate != candidates.end();) {
    trial.run(*candidate, compares ? &result : nullptr);
    if (std::ranges::equal(reference, result, [](const auto& a, const auto& b) {
          return !find_difference(*a.first, a.second, b.second);
        })) {
      ++candidate;
    } else if (tuning.reference.count != 0) {
      candidate = candidates.erase(candidate);
    } else {
      fail(KP_ARGUMENT_ERROR,
           "{}: the blocks ({}) and ({}) give different results. Give a block that is right as "
           "reference_block, or false there if the result may depend on the block.",
           name, fmt::join(candidates[0].block, ", "), fmt::join(candidate->block, ", "));
    }
  }
}

}  // namespace

std::vector<Timing> tune(Call& call, std::span<const kp_value> arguments,
                         const kp_launch_options& options, const kp_tuning& tuning,
                         Stream& stream) {
  const std::string& name = call.signature().name;
  if (options.threads.count == 0 || options.block.count != 0) {
    fail(KP_ARGUMENT_ERROR, "{}: tune takes threads, and chooses the block", name);
  }
  if (tuning.shared_per_thread < 0 || tuning.shared_per_thread > Limits().shared) {
    fail(KP_ARGUMENT_ERROR, "{}: a thread cannot have {} bytes of shared memory", name,
         tuning.shared_per_thread);
  }
  require_flags(tuning.flags, KP_TUNE_ANY_RESULT, "tuning");
  if (call.frame().encoder().hides_uses()) {
    fail(KP_ARGUMENT_ERROR,
         "{}: tune cannot make a scratch copy of what a raw or a stored pointer leads to", name);
  }
  std::vector<Candidate> candidates = find_candidates(call, options, tuning);
  if (!call.geometry()) return {};
  stream.await();
  const waits::Limit limit(waits::unlimited);

  Trial trial(call, arguments, stream);
  keep_agreeing(candidates, trial, tuning, name);
  // The candidates take turns, so that all meet the same noise.
  const auto deadline = std::chrono::steady_clock::now() + 1s;
  for (int round = 0; round < most_rounds; ++round) {
    for (Candidate& candidate : candidates) candidate.times.push_back(trial.run(candidate));
    if (std::chrono::steady_clock::now() > deadline) break;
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
