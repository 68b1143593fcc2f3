#pragma once

#include <limits>
#include <nlohmann/json_fwd.hpp>

#include "tuning/search_space.hpp"

namespace kp {

/// What has become of one candidate.
struct Verdict {
  enum class Status : uint8_t { ok, not_built, not_launched, faulted, wrong };

  /// Such as "1.25 ms", or "gives a wrong result: ...".
  [[nodiscard]] std::string line() const;

  Status status = Status::ok;
  std::string reason;
  /// Of its fastest run, since noise only ever adds time.
  double seconds = std::numeric_limits<double>::infinity();
  uint64_t runs = 0;
};

/// The result of a search, with a verdict for each configuration.
struct TuningReport {
  /// Reads what json() gave. Throws if that is damaged, or not of so many candidates.
  static TuningReport from_json(const nlohmann::json& json, size_t count);
  [[nodiscard]] nlohmann::json json() const;

  /// A line on the winner.
  [[nodiscard]] std::string summary(const std::string& kernel, const SearchSpace& space) const;
  /// That, and one for each candidate, fastest first.
  [[nodiscard]] std::string text(const std::string& kernel, const SearchSpace& space) const;

  std::vector<Verdict> verdicts;
  size_t best = 0;
  bool remembered = false;
};

}  // namespace kp
