#pragma once

#include <kernport/kernport_tuning.h>

#include <charconv>
#include <functional>
#include <kernport/cpp/value.hpp>
#include <map>
#include <string>
#include <vector>

namespace kernport {

/// One value of a name in a search space: an integer, or C++ text such as "float".
struct Choice {
  template <std::integral T>
  Choice(T number) : text(std::to_string(number)) {}
  Choice(const char* given) : text(given) {}
  Choice(std::string given) : text(std::move(given)) {}

  std::string text;
};

/// A value for each name of a search space.
struct Configuration {
  /// Each throws an ArgumentError if it has no such value.
  [[nodiscard]] const std::string& text(const std::string& name) const {
    if (const auto found = values.find(name); found != values.end()) return found->second.text;
    detail::refuse("kind", {"a configuration", "a name of its search space", name.c_str()});
  }
  int64_t operator[](const std::string& name) const {
    const std::string& own = text(name);
    int64_t number = 0;
    const auto [end, error] = std::from_chars(own.data(), own.data() + own.size(), number);
    if (error != std::errc() || *end != '\0')
      detail::refuse("kind", {name.c_str(), "an integer", own.c_str()});
    return number;
  }

  std::map<std::string, Choice> values;
};

/// What a Tuner chooses among, and what it compares their output with. With no reference, all must
/// agree.
struct SearchSpace {
  struct Choices {
    std::string name;
    std::vector<Choice> values;
  };
  using Arrays = std::map<std::string, Value>;

  std::vector<Choices> defines = {};
  std::vector<Choices> template_arguments = {};  ///< the leading ones, in order
  std::vector<Choices> values = {};              ///< for the launch's options, such as the block
  std::function<bool(const Configuration&)> where = {};
  std::map<std::string, Choice> reference = {};  ///< a configuration that is known to be right
  /// Or else gives the right output of the call, as buffers by their parameters' names.
  std::function<Arrays()> expected = {};
  bool any_result = false;  ///< or else nothing is compared
  double tolerance = 0;     ///< see kp_search_space
  bool remember = true;     ///< whether the cache keeps the winners
  std::function<void(const kp_search_progress&)> on_progress = {};

  /// Every combination that `where` allows.
  [[nodiscard]] std::vector<Configuration> configurations() const {
    std::vector<Configuration> all(1);
    for (const Choices* each : all_choices()) {
      if (each->values.empty())
        detail::refuse("kind", {each->name.c_str(), "a list of one or more values", "none"});
      for (const Configuration& shorter : std::exchange(all, {})) {
        for (const Choice& value : each->values)
          all.emplace_back(shorter).values.insert_or_assign(each->name, value);
      }
    }
    if (where) std::erase_if(all, std::not_fn(where));
    return all;
  }

 private:
  friend class Tuner;

  [[nodiscard]] std::vector<const Choices*> all_choices() const {
    std::vector<const Choices*> all;
    for (const auto* group : {&defines, &template_arguments, &values}) {
      for (const Choices& each : *group) all.push_back(&each);
    }
    return all;
  }

  [[nodiscard]] uint64_t kind_of_reference() const {
    if (int{!reference.empty()} + int{expected != nullptr} + int{any_result} > 1)
      detail::refuse("kind", {"a tuner", "one of reference, expected and any_result", "several"});
    if (!reference.empty()) return KP_REFERENCE_CONFIGURATION;
    if (expected) return KP_REFERENCE_ARRAYS;
    return any_result ? KP_REFERENCE_NONE : KP_REFERENCE_EACH_OTHER;
  }

  [[nodiscard]] kp_tuner create_tuner(kp_kernel kernel,
                                      const std::vector<Configuration>& all) const {
    std::vector<const char*> names;
    std::vector<const char*> wanted;
    std::vector<const char*> texts;
    for (const Choices* each : all_choices()) {
      names.push_back(detail::c_text(each->name));
      const auto found = reference.find(each->name);
      wanted.push_back(found == reference.end() ? nullptr : detail::c_text(found->second.text));
    }
    for (const Configuration& configuration : all) {
      for (const char* name : names) texts.push_back(detail::c_text(configuration.text(name)));
    }
    for (const auto& each : reference) {
      if (!all.empty()) static_cast<void>(all[0].text(each.first));
    }
    const kp_search_space raw{sizeof raw,
                              names.data(),
                              names.size(),
                              defines.size(),
                              template_arguments.size(),
                              texts.data(),
                              all.size(),
                              kind_of_reference(),
                              wanted.data(),
                              tolerance,
                              remember ? 0 : uint64_t{KP_TUNER_NO_DISK}};
    return detail::get<kp_tuner>(kp_tuner_create, kernel, &raw);
  }
};

}  // namespace kernport
