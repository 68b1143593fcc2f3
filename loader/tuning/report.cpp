#include "tuning/report.hpp"

#include <algorithm>
#include <array>
#include <nlohmann/json.hpp>
#include <numeric>

#include "support/error.hpp"
#include "support/text.hpp"

namespace kp {
namespace {

struct StatusWords {
  std::string_view name;
  std::string_view phrase;
};
constexpr std::array<StatusWords, 5> status_words{{{"ok", ""},
                                                   {"not-built", "does not compile"},
                                                   {"not-launched", "does not fit"},
                                                   {"faulted", "faults"},
                                                   {"wrong", "gives a wrong result"}}};

/// Of a compiler's message, the first that names an error.
std::string main_line(const std::string& message) {
  const Strings lines = split(message, "\n");
  const auto found = std::ranges::find_if(
      lines, [](const std::string& line) { return line.find("error") != std::string::npos; });
  return found != lines.end() ? *found : message.substr(0, message.find('\n'));
}

}  // namespace

std::string Verdict::line() const {
  if (status != Status::ok) {
    return fmt::format("{}: {}", status_words.at(static_cast<size_t>(status)).phrase,
                       main_line(reason));
  }
  if (seconds >= 1) return fmt::format("{:.4g} s", seconds);
  return seconds >= 1e-3 ? fmt::format("{:.4g} ms", seconds * 1e3)
                         : fmt::format("{:.4g} us", seconds * 1e6);
}

TuningReport TuningReport::from_json(const nlohmann::json& json, size_t count) {
  TuningReport report{.best = json.at("best"), .remembered = true};
  for (const nlohmann::json& each : json.at("candidates")) {
    const auto* words =
        std::ranges::find(status_words, each.at("status").get<std::string>(), &StatusWords::name);
    if (words == status_words.end()) fail(KP_LIBRARY_ERROR, "a candidate has an unknown status");
    Verdict& verdict = report.verdicts.emplace_back();
    verdict.status = static_cast<Verdict::Status>(words - status_words.begin());
    verdict.runs = each.at("runs");
    if (verdict.status == Verdict::Status::ok) {
      verdict.seconds = each.at("seconds");
    } else {
      verdict.reason = each.at("reason");
    }
  }
  if (report.verdicts.size() != count ||
      report.verdicts.at(report.best).status != Verdict::Status::ok)
    fail(KP_LIBRARY_ERROR, "the report is of another search");
  return report;
}

nlohmann::json TuningReport::json() const {
  nlohmann::json all{{"best", best}, {"remembered", remembered}};
  for (const Verdict& verdict : verdicts) {
    const bool ok = verdict.status == Verdict::Status::ok;
    all["candidates"].push_back(
        {{"status", status_words.at(static_cast<size_t>(verdict.status)).name},
         {"seconds", ok ? nlohmann::json(verdict.seconds) : nlohmann::json()},
         {"runs", verdict.runs},
         {"reason", ok ? nlohmann::json() : nlohmann::json(verdict.reason)}});
  }
  return all;
}

std::string TuningReport::summary(const std::string& kernel, const SearchSpace& space) const {
  if (verdicts[best].runs == 0) return fmt::format("{}: there is no thread to run", kernel);
  const auto timed =
      static_cast<size_t>(std::ranges::count(verdicts, Verdict::Status::ok, &Verdict::status));
  const size_t others = verdicts.size() - timed;
  return fmt::format("{}: {} is the fastest of {}, at {}{}", kernel, space.label(best), timed,
                     verdicts[best].line(),
                     others == 0 ? "" : fmt::format("; {} passed over", others));
}

std::string TuningReport::text(const std::string& kernel, const SearchSpace& space) const {
  std::vector<size_t> order(verdicts.size());
  std::iota(order.begin(), order.end(), 0);
  std::ranges::stable_sort(order, {}, [this](size_t index) { return verdicts[index].seconds; });
  std::string all = summary(kernel, space);
  for (const size_t index : order)
    all += fmt::format("\n  {}: {}", space.label(index), verdicts[index].line());
  return all;
}

}  // namespace kp
