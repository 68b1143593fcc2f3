#include "tuning/search.hpp"

#include <numeric>

#include "device/waits.hpp"
#include "launch/shape_check.hpp"
#include "model/cache/digest.hpp"
#include "support/error.hpp"
#include "support/lists.hpp"
#include "support/nap.hpp"

namespace kp {
namespace {

using Status = Verdict::Status;

/// None for an error that is no candidate's own.
std::optional<Status> status_after(const Error& error) {
  switch (error.status()) {
    case KP_COMPILE_ERROR:
    case KP_NOT_FOUND_ERROR: return Status::not_built;
    case KP_ARGUMENT_ERROR:
    case KP_LAUNCH_ERROR:
    case KP_OUT_OF_MEMORY_ERROR: return Status::not_launched;
    case KP_DEVICE_ERROR:
    case KP_CHECK_ERROR: return Status::faulted;
    default: return std::nullopt;
  }
}

std::string code_of(const Contender& contender) {
  return digest(contender.kernel()->build().bytes());
}

}  // namespace

Search::Search(std::shared_ptr<Tuner> tuner, std::vector<kp_launch_options> options,
               Arguments arguments, std::shared_ptr<Stream> stream)
    : tuner_(std::move(tuner)),
      revision_(tuner_->kernel().library().current()),
      options_(std::move(options)),
      arguments_(arguments.begin(), arguments.end()),
      stream_(std::move(stream)),
      shapes_(shapes_key(arguments)),
      file_(stream_->device(), *revision_, name(), space(), options_, shapes_),
      remembered_(space().uses_disk ? file_.read() : std::nullopt),
      verdicts_(space().size()) {
  if (stream_->feeds_graph())
    fail(KP_ARGUMENT_ERROR, "{}: a graph cannot record tuning. Tune before it.", name());
  if (const Shaping* shaping = tuner_->kernel().shaping()) {
    PerArgument<kp_value> filled;
    for (kp_launch_options& each : options_)
      apply_shapes(*shaping, arguments, nullptr, filled, each);
    arguments_.assign(filled.begin(), filled.end());
  }
  remembered_ ? start_builds({remembered_->report.best}) : start_all_builds();
}

void Search::start_all_builds() {
  std::vector<size_t> all(space().size());
  std::iota(all.begin(), all.end(), 0);
  std::ranges::stable_partition(
      all, [this](size_t index) { return index == space().reference_configuration; });
  start_builds(std::move(all));
}

void Search::start_builds(std::vector<size_t> configurations) {
  untried_ = std::move(configurations);
  std::vector<size_t> builders;
  for (const size_t index : untried_) add_once(builders, space().builder(index));
  const auto make = [this](size_t index, const RunBuild& run_build) {
    const Contender made{
        make_candidate(tuner_->kernel(), *revision_, space(), index, stream_->device(), run_build),
        options_[index], arguments_, *stream_};
    run_build([&] { static_cast<void>(made.kernel()); });
    return made.handle;
  };
  builds_ = std::make_unique<BuildPool>(std::move(builders), make);
}

void Search::stop() {
  is_busy_ = true;
  builds_->stop();
}

Contender Search::contender(size_t index) const {
  return {builds_->handle(space().builder(index)), options_[index], arguments_, *stream_};
}

bool Search::needs_arrays() {
  return space().reference == KP_REFERENCE_ARRAYS && trials_ && !trials_->reference().is_set();
}

kp_search_progress Search::progress() {
  kp_search_progress now{
      .needs_arrays = needs_arrays() ? 1U : 0U, .winner = winner_, .note = note_.c_str()};
  if (remembered_) return now;
  now.total = space().size();
  now.tried = now.total - untried_.size();
  now.built = now.tried;
  for (const size_t index : untried_) now.built += builds_->has_built(space().builder(index));
  return now;
}

void Search::step(std::function<void(const kp_search_progress&)> finish) {
  const auto self = shared_from_this();
  const auto work = [self] {
    if (self->is_busy_.exchange(true))
      fail(KP_ARGUMENT_ERROR, "the search is in another step, or one has not ended well");
    const waits::Limit limit(waits::unlimited);
    self->advance();
  };
  stream_->await();
  stream_->run_host_code(work, [self, then = std::move(finish)] {
    then(self->progress());
    self->is_busy_ = false;
  });
}

void Search::expect(Arguments arrays) {
  if (is_busy_ || !needs_arrays()) fail(KP_ARGUMENT_ERROR, "the search has not asked for arrays");
  trials_->reference().take_arrays(arrays);
}

void Search::advance() {
  note_.clear();
  if (winner_ != 0) return;
  if (needs_arrays()) fail(KP_ARGUMENT_ERROR, "the search needs kp_search_expect");
  if (untried_.empty()) {
    const auto index = rounds_.next(verdicts_);
    if (!index) return conclude();
    attempt(*index, [&] { time(*index, finalists_.at(*index).runner); });
  } else if (const auto index = await_candidate()) {
    if (remembered_) return recall(*index, *remembered_);
    if (try_candidate(*index)) std::erase(untried_, *index);
    if (untried_.empty()) drop_those_that_skip_elements();
  }
}

std::optional<size_t> Search::await_candidate() {
  using namespace std::chrono_literals;
  const auto is_ready = [this](size_t index) {
    // On the CPU, the compilers would take the kernel's cores.
    if (stream_->device().kind() == DeviceKind::cpu && !builds_->has_built_all()) return false;
    const bool is_its_turn = untried_[0] != space().reference_configuration || index == untried_[0];
    return is_its_turn && builds_->has_built(space().builder(index));
  };
  for (const auto end = std::chrono::steady_clock::now() + 50ms;
       std::chrono::steady_clock::now() < end; nap(500us)) {
    if (const auto found = std::ranges::find_if(untried_, is_ready); found != untried_.end())
      return *found;
  }
  return std::nullopt;
}

void Search::recall(size_t index, const WinnerFile::Contents& remembered) {
  try {
    if (const Contender best = contender(index); code_of(best) == remembered.code) {
      winner_ =
          tuner_->add({revision_, &stream_->device(), shapes_, best.handle, remembered.report});
      return;
    }
  } catch (const Error& error) {
    if (!status_after(error)) throw;
  }
  remembered_.reset();
  start_all_builds();
}

bool Search::try_candidate(size_t index) {
  if (!trials_) {
    const Encoder::Substitutes none;
    std::unique_ptr<Call> call;
    if (!attempt(index, [&] { call = contender(index).bind(arguments_, none); })) return true;
    trials_ = std::make_unique<Trials>(*call, arguments_, revision_->builds(), *stream_,
                                       space().tolerance);
    if (needs_arrays()) return false;
  }
  Finalist finalist;
  if (!attempt(index, [&] { finalist.runner = trials_->prepare(contender(index)); })) return true;
  if (finalist.runner.call->geometry()) {
    compare(index, std::move(finalist));
    return true;
  }
  without_threads_ = without_threads_.value_or(index);
  verdicts_[index] = {Status::not_launched, "it has no thread to run"};
  if (index == space().reference_configuration) {
    for (const size_t other : std::exchange(untried_, {})) verdicts_[other] = verdicts_[index];
  }
  return true;
}

void Search::compare(size_t index, Finalist finalist) {
  Reference& reference = trials_->reference();
  const bool compares = space().reference != KP_REFERENCE_NONE;
  std::optional<std::string> difference;
  const auto inspect = [&] {
    if (reference.is_set()) {
      difference = reference.difference();
    } else if (compares) {
      reference.take_result();
      first_to_run_ = index;
    }
  };
  const auto run_all = [&] {
    time(index, finalist.runner, inspect);
    if (difference) return;
    for (size_t at = 0; compares && at < trials_->outputs_to_clear().size(); ++at) {
      const auto note = [&] { finalist.fills.push_back(!reference.difference()); };
      trials_->run(finalist.runner, note, trials_->outputs_to_clear()[at]);
    }
    if (!is_clearly_slow(verdicts_[index], verdicts_)) time(index, finalist.runner);
  };
  if (!attempt(index, run_all)) return;
  if (!difference) {
    finalists_.emplace(index, std::move(finalist));
  } else if (space().reference != KP_REFERENCE_EACH_OTHER) {
    pass_over(index, Status::wrong, {KP_ARGUMENT_ERROR, *difference});
  } else {
    fail(KP_ARGUMENT_ERROR,
         "{}: ({}) and ({}) give different results: with the second, {}. Give a reference that is "
         "right, or false there if the result may depend on the configuration.",
         name(), space().label(first_to_run_), space().label(index), *difference);
  }
}

void Search::time(size_t index, const Trials::Runner& runner,
                  const std::function<void()>& inspect) {
  Verdict& verdict = verdicts_[index];
  verdict.seconds = std::min(verdict.seconds, trials_->run(runner, inspect));
  ++verdict.runs;
}

/// A buffer that one candidate fills from zeros is no input, so each must be able to.
void Search::drop_those_that_skip_elements() {
  std::set<size_t> outputs;
  for (const auto& [index, finalist] : finalists_) {
    for (size_t at = 0; at < finalist.fills.size(); ++at) {
      if (finalist.fills[at]) outputs.insert(at);
    }
  }
  for (const auto& [index, finalist] : finalists_) {
    if (std::ranges::all_of(outputs, [&own = finalist](size_t at) { return own.fills[at]; }))
      continue;
    pass_over(index, Status::wrong,
              {KP_ARGUMENT_ERROR, "it is right only if its output holds the result already"});
  }
}

void Search::conclude() {
  TuningReport report{verdicts_, fastest(verdicts_)};
  const bool has_timed = report.verdicts[report.best].status == Status::ok;
  if (!has_timed) {
    const bool any_ran = std::ranges::any_of(verdicts_, [](const Verdict& each) {
      return each.status == Status::wrong || each.status == Status::faulted;
    });
    if (!without_threads_ || any_ran) refuse_all();
    // The call does nothing, so any candidate serves it, and shows nothing of a later one.
    report = {std::vector(verdicts_.size(), verdicts_[*without_threads_]), *without_threads_};
  }
  const Contender best = contender(report.best);
  if (has_timed && space().uses_disk) file_.write({report, code_of(best)});
  if (has_timed) note_ = report.summary(name(), space());
  winner_ = tuner_->add({revision_, &stream_->device(),
                         has_timed ? std::optional(shapes_) : std::nullopt, best.handle, report});
}

void Search::refuse_all() const {
  constexpr size_t most_listed = 8;
  const auto is_like_first = [this](const Verdict& each) {
    return each.reason == verdicts_[0].reason;
  };
  if (std::ranges::all_of(verdicts_, is_like_first) && verdicts_[0].status != Status::wrong)
    fail(first_failure_, "{}", verdicts_[0].reason);
  std::string lines;
  for (size_t index = 0; index < std::min(verdicts_.size(), most_listed); ++index)
    lines += fmt::format("\n  {} {}", space().label(index), verdicts_[index].line());
  fail(first_failure_, "{}: no configuration works:{}{}", name(), lines,
       verdicts_.size() > most_listed ? "\n  ..." : "");
}

bool Search::attempt(size_t index, const std::function<void()>& work) {
  try {
    work();
    return true;
  } catch (const Error& error) {
    const auto status = status_after(error);
    if (!status) fail(error.status(), "{} with {}: {}", name(), space().label(index), error.what());
    pass_over(index, *status, error);
    return false;
  }
}

void Search::pass_over(size_t index, Status status, const Error& cause) {
  // A CheckError has findings, which these messages do not carry.
  const kp_status failure = cause.status() == KP_CHECK_ERROR ? KP_DEVICE_ERROR : cause.status();
  if (index == space().reference_configuration) {
    fail(failure, "{}: the reference, {}, does not work: {}", name(), space().label(index),
         cause.what());
  }
  if (first_failure_ == KP_OK) first_failure_ = failure;
  Verdict& verdict = verdicts_[index];
  verdict = {.status = status, .reason = cause.what(), .runs = verdict.runs};
  note_ += fmt::format("{}{}: {} {}", note_.empty() ? "" : "\n", name(), space().label(index),
                       verdict.line());
}

}  // namespace kp
