#include "backends/cpu/runtime/checked_program.hpp"

#include <algorithm>
#include <cstdio>
#include <cstdlib>

#include "backends/cpu/runtime/stand_in.hpp"
#include "support/error.hpp"

namespace kp::runtime {
namespace {

/// What one process has found. A forked child starts afresh.
struct ProgramResults {
  uint32_t generation = process_generation;
  checking::Report report;
  uint64_t launches = 0;
  bool owes_total = false;
};

struct KnownSites : std::map<checking::CallStack, checking::LaunchSite> {};

constinit checking::Checks checks_of_program;

ProgramResults& own_results() {
  auto& results = lasting<ProgramResults>();
  if (results.generation != process_generation) results = {};
  return results;
}

void print_line(const std::string& text) {
  after_unlocking([text] { std::fprintf(stderr, "%s\n", text.c_str()); });
}

/// Returns whether there was a finding.
bool print_total() {
  const Locked locked;
  ProgramResults& results = own_results();
  if (std::exchange(results.owes_total, false)) {
    print_line(fmt::format("kernport: checked {} launch{}, with {}", results.launches,
                           results.launches == 1 ? "" : "es", results.report.total()));
  }
  return results.report.has_findings();
}

/// glibc goes on with the remaining handlers when one calls exit.
void end_checked_program(int status, void* /*unused*/) {
  constexpr int status_bits = 0xFF;
  std::fflush(stdout);
  if (print_total() && (status & status_bits) == 0) std::exit(EXIT_FAILURE);
}

/// A destructor may launch a kernel after the total, so there may be another.
void owe_total() {
  if (!std::exchange(own_results().owes_total, true)) on_exit(end_checked_program, nullptr);
}

checking::LaunchSite known_site(const checking::CallStack& stack) {
  if (!lasting<KnownSites>().contains(stack)) {
    checking::LaunchSite site;
    {
      const Unlocked unlocked;
      site = checking::site_of(stack);
    }
    lasting<KnownSites>().emplace(stack, site);
  }
  return lasting<KnownSites>().at(stack);
}

}  // namespace

void start_checked_program() try {
  const Locked locked;
  checks_of_program = checking::checks_from_environment();
  if (checks_of_program.none()) return;
  program_sources();  // a file that is written from now on has changed
  owe_total();
  std::at_quick_exit([] {
    if (print_total()) std::_Exit(EXIT_FAILURE);
  });
} catch (const Error& error) {
  std::fprintf(stderr, "kernport: %s\n", error.what());
  std::exit(error.status());
}

checking::Checks program_checks() { return checks_of_program; }
const checking::Sources& program_sources() { return lasting<checking::Sources>(); }

void report_in_program(const engine::Checking& checked, const checking::CallStack& stack) {
  const bool needs_site = std::ranges::any_of(checked.findings, [](const engine::Finding& found) {
    return !program_sources().file(found.event.place.file).is_users;
  });
  const checking::LaunchSite site = needs_site ? known_site(stack) : checking::LaunchSite();
  owe_total();
  ++own_results().launches;
  checking::Report& report = own_results().report;
  const size_t old_entries = report.entries().size();
  const size_t old_omissions = report.omitted().size();
  report.add(checked, program_sources(), [&]() -> const auto& { return site; });
  for (const auto& entry : std::span(report.entries()).subspan(old_entries))
    print_line(entry.message());
  for (const std::string& phrase : std::span(report.omitted()).subspan(old_omissions))
    print_line("kernport: " + checking::omission_text(phrase));
}

}  // namespace kp::runtime
