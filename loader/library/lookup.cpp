#include "library/lookup.hpp"

#include <algorithm>

#include "library/loading.hpp"
#include "model/format_limits.hpp"
#include "support/error.hpp"
#include "support/text.hpp"

namespace kp {
namespace {

constexpr size_t most_listed = 8;

[[noreturn]] void refuse_unknown(const std::string& label, Build& build, std::string_view name) {
  std::vector<std::pair<size_t, std::string>> ranked;
  for (const Kernel& kernel : build.kernels()) {
    const Signature& signature = kernel.signature();
    ranked.emplace_back(edit_distance(stem(name), stem(signature.name)),
                        name.ends_with(')') ? signature.text_without_names() : signature.name);
  }
  if (ranked.empty()) {
    fail(KP_NOT_FOUND_ERROR, "{} has no kernel named {}, nor any other.", label, name);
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
  fail(KP_NOT_FOUND_ERROR, "{} has no kernel named {}. {} {}{}", label, name,
       any_near ? "Did you mean" : "It has", join(names, any_near ? " or " : ", "),
       any_near ? "?" : ".");
}

template <class Test>
std::vector<Kernel*> select(Build& build, Test test) {
  std::vector<Kernel*> found;
  for (Kernel& kernel : build.kernels()) {
    if (test(kernel.signature())) found.push_back(&kernel);
  }
  return found;
}

std::vector<Kernel*> select_named(Build& build, std::string_view name) {
  const std::string wanted = without_spaces(name);
  for (Kernel& kernel : build.kernels()) {
    const ImageSymbol* symbol = kernel.symbol();
    if (symbol && symbol->name == name && name.starts_with("_Z")) return {&kernel};
  }
  return select(build, [&](const Signature& signature) {
    return stem(signature.name) == stem(wanted) &&
           (wanted == without_spaces(signature.name) ||
            std::ranges::count(signature.aliases, wanted, without_spaces) > 0 ||
            wanted == signature.name.substr(0, signature.name.find('<')) ||
            wanted == without_spaces(signature.text_without_names()) ||
            wanted == without_spaces(signature.text()));
  });
}

}  // namespace

std::unique_ptr<Overloads> look_up(const std::shared_ptr<BuildSet>& builds, const std::string& name,
                                   const std::string& label) {
  if (name.size() > limits::name_length)
    fail(KP_NOT_FOUND_ERROR, "no kernel has a name of {} characters", name.size());
  Build& build = *builds->first();
  std::shared_ptr<BuildSet> holder = builds;
  std::vector<Kernel*> kernels = select_named(build, name);
  if (kernels.empty() && name.ends_with('>') && builds->source()) {
    holder = std::make_shared<BuildSet>(builds->source()->with_instance(name));
    kernels = select_named(*holder->first(), name);
    // It may be another spelling of a kernel that is there already.
    if (auto known = kernels.empty() ? kernels : select_named(build, kernels[0]->signature().name);
        !known.empty())
      return std::make_unique<Overloads>(builds, known);
    builds->add_instance(holder);
  } else if (kernels.empty() && name.ends_with(')') && build.image() && !builds->source()) {
    holder = std::make_shared<BuildSet>(declare_kernel(build, name));
    kernels = select(*holder->first(), [](const Signature&) { return true; });
  }
  if (kernels.empty()) refuse_unknown(label, build, name);
  return std::make_unique<Overloads>(holder, kernels);
}

}  // namespace kp
