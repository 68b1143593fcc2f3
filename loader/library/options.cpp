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
  Strings BuildOptions::* values;  ///< null if it is for code images
};
constexpr std::array flags{
    Flag{"defines", "--define", &BuildOptions::defines},
    Flag{"include_dirs", "--include", &BuildOptions::include_dirs},
    Flag{"libraries", "--library", &BuildOptions::libraries},
    Flag{"arch", "--arch", &BuildOptions::architectures},
    Flag{"instantiate", "--instantiate", &BuildOptions::instantiate},
    Flag{"target", "--target", &BuildOptions::targets},
    Flag{"export", "--export", &BuildOptions::exports},
    Flag{"flags", "--nvcc-flag", &BuildOptions::nvcc_flags},
    Flag{"signatures", "--signature", nullptr},
};

const Flag& flag_for(const kp_build_option& option) {
  if (!option.name || !option.value) fail(KP_ARGUMENT_ERROR, "a build option is null");
  const auto* found = std::ranges::find(flags, option.name, &Flag::option);
  if (found == flags.end()) {
    Strings names;
    for (const Flag& flag : flags) names.emplace_back(flag.option);
    fail(KP_ARGUMENT_ERROR, "unknown build option \"{}\". The options are {}.", option.name,
         join(names, ", "));
  }
  if (*option.value == '\0') fail(KP_ARGUMENT_ERROR, "{} has an empty value", option.name);
  return *found;
}

}  // namespace

BuildOptions source_options(Options options) {
  BuildOptions built;
  for (const kp_build_option& option : options) {
    const auto values = flag_for(option).values;
    if (!values) fail(KP_ARGUMENT_ERROR, "signatures are for code images. A source has its own.");
    (built.*values).emplace_back(option.value);
  }
  return built;
}

Strings source_flags(const BuildOptions& options) {
  Strings words;
  for (const Flag& flag : flags) {
    if (!flag.values) continue;
    for (const std::string& value : options.*flag.values)
      words.push_back(fmt::format("{}={}", flag.flag, value));
  }
  if (options.check) words.emplace_back("--check");
  return words;
}

Strings image_flags(Options options, const std::string& label) {
  Strings words;
  for (const kp_build_option& option : options) {
    const Flag& flag = flag_for(option);
    if (flag.values)
      fail(KP_ARGUMENT_ERROR, "build options are for source files, and {} is not one", label);
    words.push_back(fmt::format("{}={}", flag.flag, option.value));
  }
  return words;
}

}  // namespace kp
