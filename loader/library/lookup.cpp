#include "library/lookup.hpp"

#include <algorithm>

#include "support/text.hpp"

namespace kp {
namespace {

constexpr size_t most_listed = 8;

std::string without_spaces(std::string_view name) { return join(split(name, " \t\n"), ""); }

/// "ns::scale<float>" gives "scale".
std::string_view stem(std::string_view name) {
  name = name.substr(0, name.find_first_of("<("));
  return name.substr(name.rfind(':') + 1);
}

[[noreturn]] void refuse_unknown(const Library& library, Version& version, std::string_view name) {
  std::vector<std::pair<size_t, std::string>> ranked;
  for (const Kernel& kernel : version.kernels()) {
    const Signature& signature = kernel.signature();
    ranked.emplace_back(edit_distance(stem(name), stem(signature.name)),
                        name.ends_with(')') ? signature.text_without_names() : signature.name);
  }
  if (ranked.empty()) {
    fail(KP_NOT_FOUND_ERROR, "{} has no kernel named {}, nor any other.", library.label(), name);
  }
  std::ranges::sort(ranked);
  ranked.erase(std::unique(ranked.begin(), ranked.end()), ranked.end());
  const size_t near = std::max<size_t>(2, stem(name).size() / 3);
  const bool any_near = ranked.front().first <= near;
  std::vector<std::string> names;
  for (const auto& [distance, candidate] : ranked) {
    if (any_near && distance > near) break;
    names.push_back(names.size() < most_listed ? candidate : "...");
    if (names.size() > most_listed) break;
  }
  fail(KP_NOT_FOUND_ERROR, "{} has no kernel named {}. {} {}{}", library.label(), name,
       any_near ? "Did you mean" : "It has", join(names, any_near ? " or " : ", "),
       any_near ? "?" : ".");
}

}  // namespace

size_t find_kernel(const Library& library, std::string_view name) {
  const auto version = library.current();
  const std::string wanted = without_spaces(name);
  std::vector<std::string> matches;
  size_t found = 0;
  for (size_t index = 0; index < version->kernels().size(); ++index) {
    const Signature& signature = version->kernels()[index].signature();
    if (stem(signature.name) != stem(wanted)) continue;
    const std::string typed = signature.text_without_names();
    if (wanted == without_spaces(signature.name) || wanted == without_spaces(typed) ||
        wanted == without_spaces(signature.text())) {
      matches.push_back(typed);
      found = index;
    }
  }
  if (matches.empty()) refuse_unknown(library, *version, name);
  if (matches.size() > 1) {
    fail(KP_NOT_FOUND_ERROR, "{} is overloaded in {}. Ask for {}.", name, library.label(),
         join(matches, " or "));
  }
  return found;
}

}  // namespace kp
