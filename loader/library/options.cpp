#include "library/options.hpp"

#include <algorithm>
#include <array>

#include "support/error.hpp"
#include "support/text.hpp"

namespace kp {
namespace {

struct Flag {
  std::string_view option;
  std::string_view flag;
};
constexpr std::array flags{
    Flag{"defines", "--define"},          Flag{"include_dirs", "--include"},
    Flag{"libraries", "--library"},       Flag{"arch", "--arch"},
    Flag{"instantiate", "--instantiate"}, Flag{"target", "--target"},
    Flag{"export", "--export"},           Flag{"flags", "--nvcc-flag"},
    Flag{"signatures", "--signature"},
};

std::string flag_for(const kp_build_option& option) {
  if (!option.name || !option.value) fail(KP_ARGUMENT_ERROR, "a build option is null");
  const auto* found = std::ranges::find(flags, option.name, &Flag::option);
  if (found == flags.end()) {
    Strings names;
    for (const Flag& flag : flags) names.emplace_back(flag.option);
    fail(KP_ARGUMENT_ERROR, "unknown build option \"{}\". The options are {}.", option.name,
         join(names, ", "));
  }
  if (*option.value == '\0') fail(KP_ARGUMENT_ERROR, "{} has an empty value", option.name);
  // A later build, for an instance, may run in another directory.
  return fmt::format(
      "{}={}", found->flag,
      found->option == "include_dirs" ? fs::absolute(option.value).string() : option.value);
}

bool is_for_images(const kp_build_option& option) { return option.name == flags.back().option; }

}  // namespace

Strings source_flags(Options options) {
  Strings words;
  for (const kp_build_option& option : options) {
    words.push_back(flag_for(option));
    if (is_for_images(option))
      fail(KP_ARGUMENT_ERROR, "signatures are for code images. A source has its own.");
  }
  return words;
}

Strings image_flags(Options options, const std::string& label) {
  Strings words;
  for (const kp_build_option& option : options) {
    words.push_back(flag_for(option));
    if (!is_for_images(option))
      fail(KP_ARGUMENT_ERROR, "build options are for source files, and {} is not one", label);
  }
  return words;
}

}  // namespace kp
