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
  for (const Kernel& each : build.templates())
    ranked.emplace_back(edit_distance(stem(name), stem(each.signature().name)),
                        each.signature().name);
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

/// The templates whose name this is, bare or with fewer arguments than they need.
std::vector<Kernel*> select_templates(Build& build, std::string_view name) {
  const std::string wanted = without_spaces(name);
  const bool has_arguments = wanted.ends_with('>');
  const size_t given = has_arguments ? template_items(wanted).size() : 0;
  std::vector<Kernel*> found;
  for (Kernel& each : build.templates()) {
    if (each.signature().name != (has_arguments ? wanted.substr(0, wanted.find('<')) : wanted))
      continue;
    const Strings parameters = template_items(each.signature().template_head());
    const auto is_required = [](const std::string& text) {
      return text.find('=') == std::string::npos && text.find("...") == std::string::npos;
    };
    if (given > parameters.size()) continue;
    if (has_arguments && std::ranges::none_of(std::span(parameters).subspan(given), is_required))
      return {};
    found.push_back(&each);
  }
  return found;
}

std::vector<Kernel*> select_by_first_arguments(Build& build, std::string_view name) {
  const std::string start = without_spaces(name.substr(0, name.rfind('>'))) + ",";
  return select(
      build, [&](const Signature& each) { return without_spaces(each.name).starts_with(start); });
}

/// `holder` has been built with this instance. It may be another spelling of a kernel that is there
/// already.
std::unique_ptr<Overloads> find_instance(const std::shared_ptr<BuildSet>& builds,
                                         const std::shared_ptr<BuildSet>& holder,
                                         const std::string& name, const std::string& label) {
  Build& build = *builds->first();
  const std::vector<Kernel*> kernels = select_named(*holder->first(), name);
  if (kernels.empty()) refuse_unknown(label, build, name);
  const Signature& signature = kernels[0]->signature();
  const auto known =
      select_named(build, is_call_name(name) ? signature.text_without_names() : signature.name);
  return known.empty() ? std::make_unique<Overloads>(holder, kernels)
                       : std::make_unique<Overloads>(builds, known);
}

}  // namespace

bool needs_instance(BuildSet& builds, const std::string& name) {
  Build& build = *builds.first();
  return builds.source() && name.size() <= limits::name_length &&
         (name.ends_with('>') || is_call_name(name)) && select_named(build, name).empty() &&
         select_templates(build, name).empty();
}

std::vector<std::unique_ptr<Overloads>> build_instances(const std::shared_ptr<BuildSet>& builds,
                                                        const Strings& names,
                                                        const std::string& label) {
  const auto& first = builds->source();
  if (!first) return {};
  Source source = *first;
  for (const std::string& name : names) source = source.with_instance(name);
  const auto holder = std::make_shared<BuildSet>(source);
  std::vector<std::unique_ptr<Overloads>> found;
  for (const std::string& name : names) found.push_back(find_instance(builds, holder, name, label));
  if (std::ranges::any_of(found, [&](auto& each) { return &each->builds() == holder.get(); }))
    builds->add_instance(holder);
  return found;
}

std::unique_ptr<Overloads> look_up(const std::shared_ptr<BuildSet>& builds, const std::string& name,
                                   const std::string& label) {
  if (name.size() > limits::name_length)
    fail(KP_NOT_FOUND_ERROR, "no kernel has a name of {} characters", name.size());
  if (needs_instance(*builds, name)) return std::move(build_instances(builds, {name}, label)[0]);
  Build& build = *builds->first();
  std::shared_ptr<BuildSet> holder = builds;
  std::vector<Kernel*> kernels = select_named(build, name);
  if (auto templates = select_templates(build, name); !templates.empty()) {
    if (!kernels.empty() && name.ends_with('>'))
      return std::make_unique<Overloads>(builds, kernels);
    if (name.ends_with('>')) kernels = select_by_first_arguments(build, name);
    return std::make_unique<Overloads>(builds, kernels, templates);
  }
  if (kernels.empty() && name.ends_with(')') && build.image() && !builds->source()) {
    holder = std::make_shared<BuildSet>(declare_kernel(build, name));
    kernels = select(*holder->first(), [](const Signature&) { return true; });
  }
  if (kernels.empty()) refuse_unknown(label, build, name);
  return std::make_unique<Overloads>(holder, kernels);
}

}  // namespace kp
