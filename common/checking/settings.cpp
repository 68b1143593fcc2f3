#include "checking/settings.hpp"

#include <algorithm>
#include <array>
#include <set>

#include "support/error.hpp"
#include "support/file.hpp"
#include "support/lasting.hpp"
#include "support/text.hpp"

namespace kp::checking {
namespace {

constexpr std::array<std::string_view, check_count> names_of_kinds{
    "out-of-bounds", "misaligned", "const-write", "race", "uninitialized", "sync"};

}  // namespace

std::string_view name_of(Check kind) { return names_of_kinds.at(static_cast<size_t>(kind)); }

std::optional<Check> kind_named(std::string_view name) {
  const auto* found = std::ranges::find(names_of_kinds, name);
  if (found == names_of_kinds.end()) return std::nullopt;
  return static_cast<Check>(found - names_of_kinds.begin());
}

std::string kind_names() { return join({names_of_kinds.begin(), names_of_kinds.end()}, ", "); }

Checks parse_checks(std::string_view text, std::string_view origin) {
  text = trim(text);
  if (text.empty() || text == "0") return {};
  if (text == "1") return Checks().set();
  std::vector<std::string> words = split(text, ",");
  if (words.empty()) words.emplace_back(text);
  Checks checks;
  for (const std::string& word : words) {
    const auto kind = kind_named(trim(word));
    if (!kind) {
      fail(KP_ARGUMENT_ERROR,
           "{}: \"{}\" is not a kind of check. Give 1 for all, 0 for none, or some of these "
           "between commas: {}.",
           origin, trim(word), kind_names());
    }
    checks.set(static_cast<size_t>(*kind));
  }
  return checks;
}

Checks checks_from_environment() {
  return parse_checks(environment(checks_variable), checks_variable);
}

void print_once(const std::string& line) {
  struct Printed : std::set<std::string> {};
  if (Exclusive<Printed>()->insert(line).second) fmt::print(stderr, "kernport: {}\n", line);
}

void warn_of_unchecked_gpu(const std::string& device) {
  const std::string setting = environment(checks_variable);
  if (setting.empty() || setting == "0") return;
  print_once(
      fmt::format("KERNPORT_CHECK is for the CPU device, and launches on {} are not checked. Set "
                  "KERNPORT_DEVICE=cpu, or use a kernel's `check`.",
                  device));
}

}  // namespace kp::checking
