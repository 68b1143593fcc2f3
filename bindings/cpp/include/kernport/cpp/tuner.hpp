#pragma once

#include <kernport/kernport_tuning.h>

#include <kernport/cpp/kernel.hpp>
#include <kernport/cpp/search_space.hpp>

namespace kernport {

/// The result of a Tuner's search.
struct Tuned {
  Configuration configuration;
  Kernel kernel;  ///< built in that configuration
  /// JSON, as kp_tuner_report describes: what has become of each candidate.
  std::string report;
};

/// Is called like a kernel, with the options as a function of the configuration, and runs the
/// fastest. The first call with new shapes or dtypes builds the candidates side by side, and runs
/// them on scratch copies.
class Tuner : public detail::Owner<kp_tuner_release> {
 public:
  using Options = std::function<LaunchOptions(const Configuration&)>;

  Tuner(const Kernel& kernel, const SearchSpace& space)
      : Tuner(kernel, space, space.configurations()) {}

  /// Those that the constraint allows.
  [[nodiscard]] const std::vector<Configuration>& configurations() const { return all_; }

  /// Launches the winner for these arguments, after a search if none is known.
  template <std::convertible_to<Value>... Arguments>
  void operator()(const Options& options, const Arguments&... arguments) const {
    const std::array<kp_value, sizeof...(Arguments)> values{Value(arguments)...};
    const auto [index, kernel] = winner(find(options, values));
    kernel.launch(options(all_[index]), values);
  }

  /// The winner's launch, which takes no arguments and makes no look-up.
  template <std::convertible_to<Value>... Arguments>
  [[nodiscard]] BoundLaunch bind(const Options& options, const Arguments&... arguments) const {
    const std::array<kp_value, sizeof...(Arguments)> values{Value(arguments)...};
    const auto [index, kernel] = winner(find(options, values));
    return kernel.bind_with(options(all_[index]), values);
  }

  /// Finds the winner as a call does, and launches nothing.
  template <std::convertible_to<Value>... Arguments>
  Tuned tune(const Options& options, const Arguments&... arguments) const {
    const uint64_t number =
        find(options, std::array<kp_value, sizeof...(Arguments)>{Value(arguments)...});
    auto [index, kernel] = winner(number);
    return {all_[index], std::move(kernel),
            detail::get<const char*>(kp_tuner_report, handle(), number)};
  }

 private:
  Tuner(const Kernel& kernel, const SearchSpace& space, std::vector<Configuration> all)
      : Owner(space.create_tuner(kernel.handle(), all)),
        all_(std::move(all)),
        expected_(space.expected),
        on_progress_(space.on_progress) {}

  [[nodiscard]] std::pair<size_t, Kernel> winner(uint64_t number) const {
    uint64_t index = 0;
    Kernel kernel(detail::get<kp_kernel>(kp_tuner_winner, handle(), number, &index));
    return {index, std::move(kernel)};
  }

  [[nodiscard]] uint64_t find(const Options& options, std::span<const kp_value> values) const {
    const auto known = detail::get<uint64_t>(kp_tuner_find, handle(), options(all_[0]).raw().stream,
                                             values.data(), values.size());
    if (known != 0) return known;
    std::vector<kp_launch_options> each;
    for (const Configuration& configuration : all_) each.push_back(options(configuration).raw());
    const detail::Owner<kp_search_release> search(detail::get<kp_search>(
        kp_search_start, handle(), each.data(), values.data(), values.size()));
    kp_search_progress now{};
    now.struct_size = sizeof now;
    while (now.winner == 0) {
      if (now.needs_arrays != 0) give_arrays(search.handle());
      detail::check(kp_search_step(search.handle(), &now));
      if (on_progress_) on_progress_(now);
    }
    return now.winner;
  }

  void give_arrays(kp_search search) const {
    const SearchSpace::Arrays arrays = expected_();
    std::vector<kp_value> values;
    for (const auto& [name, array] : arrays) values.emplace_back(array).name = detail::c_text(name);
    detail::check(kp_search_expect(search, values.data(), values.size()));
  }

  std::vector<Configuration> all_;
  std::function<SearchSpace::Arrays()> expected_;
  std::function<void(const kp_search_progress&)> on_progress_;
};

}  // namespace kernport
