#pragma once

#include "support/error.hpp"
#include "tuning/build_pool.hpp"
#include "tuning/rounds.hpp"
#include "tuning/trials.hpp"
#include "tuning/tuner.hpp"
#include "tuning/winner_cache.hpp"

namespace kp {

/// What a kp_search stands for. It goes in short steps, between which its caller draws a bar and
/// hears Ctrl-C: each candidate is tried as its build ends, and the fastest are then timed again.
class Search : public std::enable_shared_from_this<Search>, boost::noncopyable {
 public:
  static constexpr HandleKind handle_kind = HandleKind::search;

  /// `options` has those of each configuration.
  Search(std::shared_ptr<Tuner> tuner, std::vector<kp_launch_options> options, Arguments arguments,
         std::shared_ptr<Stream> stream);

  /// Calls `finish` at its end, which may be after it has thrown Pending. The note lasts as long.
  void step(std::function<void(const kp_search_progress&)> finish);
  void expect(Arguments arrays);
  /// Ends its use of the arguments.
  void stop();

 private:
  /// A candidate that has given the right result.
  struct Finalist {
    Trials::Runner runner;
    std::vector<bool> fills;  ///< whether it does so with each of Trials::outputs_to_clear
  };

  [[nodiscard]] const SearchSpace& space() const { return tuner_->space(); }
  [[nodiscard]] const std::string& name() const { return tuner_->kernel().name(); }
  [[nodiscard]] Contender contender(size_t index) const;
  [[nodiscard]] bool needs_arrays();
  [[nodiscard]] kp_search_progress progress();

  void start_builds(std::vector<size_t> configurations);
  void start_all_builds();
  void advance();
  /// One that is untried and ready; or else none, after a short wait.
  std::optional<size_t> await_candidate();
  void recall(size_t index, const WinnerFile::Contents& remembered);
  /// False if it must wait for the reference's arrays.
  bool try_candidate(size_t index);
  void compare(size_t index, Finalist finalist);
  void time(size_t index, const Trials::Runner& runner, const std::function<void()>& inspect = {});
  void drop_those_that_skip_elements();
  void conclude();
  [[noreturn]] void refuse_all() const;

  /// Passes the candidate over, and gives false, if `work` fails because of it.
  bool attempt(size_t index, const std::function<void()>& work);
  void pass_over(size_t index, Verdict::Status status, const Error& cause);

  std::shared_ptr<Tuner> tuner_;
  std::shared_ptr<Revision> revision_;
  std::vector<kp_launch_options> options_;
  std::vector<kp_value> arguments_;
  std::shared_ptr<Stream> stream_;
  std::string shapes_;
  WinnerFile file_;
  std::optional<WinnerFile::Contents> remembered_;  ///< until its build has been checked

  std::vector<size_t> untried_;
  std::vector<Verdict> verdicts_;
  std::unique_ptr<Trials> trials_;
  std::map<size_t, Finalist> finalists_;
  size_t first_to_run_ = 0;
  std::optional<size_t> without_threads_;
  kp_status first_failure_ = KP_OK;
  Rounds rounds_;

  std::atomic<bool> is_busy_{false};  ///< stays set after a step that has not ended well
  std::string note_;
  uint64_t winner_ = 0;
  std::unique_ptr<BuildPool> builds_;  ///< last, since its threads use the others
};

}  // namespace kp
