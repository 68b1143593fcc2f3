#include "tuning/search_space.hpp"

#include <algorithm>
#include <cmath>
#include <map>

#include "model/cache/digest.hpp"
#include "support/required.hpp"
#include "support/text.hpp"

namespace kp {
namespace {

Strings read_names(const kp_search_space& given, const std::string& kernel) {
  Strings names;
  for (const char* name : required(given.names, given.name_count, "names")) {
    if (std::ranges::count(names, required(name, "a name")) > 0)
      fail(KP_ARGUMENT_ERROR, "{}: the search space has {} twice", kernel, name);
    if (*name == '\0' || std::string_view(name).find('=') != std::string_view::npos)
      fail(KP_ARGUMENT_ERROR, "{}: \"{}\" cannot be a name in a search space", kernel, name);
    names.emplace_back(name);
  }
  if (names.empty()) {
    fail(KP_ARGUMENT_ERROR,
         "{}: there is nothing to tune. Give defines, template arguments, blocks or other values.",
         kernel);
  }
  if (given.define_count > names.size() || given.template_count > names.size() - given.define_count)
    fail(KP_ARGUMENT_ERROR, "the search space has more defines and template arguments than names");
  return names;
}

}  // namespace

SearchSpace::SearchSpace(const kp_search_space& given, const std::string& kernel)
    : reference(given.reference),
      tolerance(given.tolerance),
      uses_disk((given.flags & KP_TUNER_NO_DISK) == 0),
      names_(read_names(given, kernel)),
      define_count_(given.define_count),
      template_count_(given.template_count) {
  require_flags(given.flags, KP_TUNER_NO_DISK, "a search space");
  if (reference > KP_REFERENCE_NONE)
    fail(KP_ARGUMENT_ERROR, "{} is no kind of reference", reference);
  if (!std::isfinite(tolerance) || tolerance < 0) {
    fail(KP_ARGUMENT_ERROR, "{}: tolerance needs a fraction such as 0.001, got {}", kernel,
         tolerance);
  }
  if (given.configuration_count == 0)
    fail(KP_ARGUMENT_ERROR, "{}: the constraints leave no configuration", kernel);
  read_configurations(given);
  if (reference == KP_REFERENCE_CONFIGURATION)
    reference_configuration = find_reference(given, kernel);

  Strings words{fmt::format("{} {} {} {} {}", define_count_, template_count_, reference,
                            reference_configuration.value_or(0), tolerance),
                digest(names_)};
  for (const Strings& values : configurations_) words.push_back(digest(values));
  fingerprint_ = digest(words);
}

void SearchSpace::read_configurations(const kp_search_space& given) {
  const char* const* next = required(given.values, "values");
  std::map<Strings, size_t> builders;
  for (size_t index = 0; index < given.configuration_count; ++index) {
    Strings values;
    while (values.size() < names_.size()) values.emplace_back(required(*next++, "a value"));
    configurations_.push_back(values);
    values.resize(define_count_ + template_count_);
    builders_.push_back(builders.try_emplace(values, index).first->second);
  }
}

size_t SearchSpace::find_reference(const kp_search_space& given, const std::string& kernel) const {
  const auto wanted = required(given.reference_values, names_.size(), "reference_values");
  const auto found = std::ranges::find_if(configurations_, [&](const Strings& values) {
    return std::ranges::equal(values, wanted, [](const std::string& value, const char* text) {
      return !text || value == text;
    });
  });
  if (found != configurations_.end()) return static_cast<size_t>(found - configurations_.begin());
  Strings parts;
  for (size_t at = 0; at < names_.size(); ++at) {
    if (wanted[at]) parts.push_back(names_[at] + "=" + wanted[at]);
  }
  fail(KP_ARGUMENT_ERROR, "{}: the reference, {}, is not among the configurations", kernel,
       join(parts, ", "));
}

std::string SearchSpace::label(size_t configuration) const {
  Strings parts;
  for (size_t at = 0; at < names_.size(); ++at)
    parts.push_back(names_[at] + "=" + configurations_[configuration][at]);
  return join(parts, ", ");
}

Strings SearchSpace::defines(size_t configuration) const {
  Strings all;
  for (size_t at = 0; at < define_count_; ++at)
    all.push_back(names_[at] + "=" + configurations_[configuration][at]);
  return all;
}

std::string SearchSpace::kernel_name(const std::string& name, size_t configuration) const {
  if (!has_template_arguments()) return name;
  const auto own =
      std::span(configurations_[configuration]).subspan(define_count_, template_count_);
  return fmt::format("{}<{}>", name.substr(0, name.find('<')),
                     join({own.begin(), own.end()}, ", "));
}

}  // namespace kp
