#include "library/source_build.hpp"

#include <dlfcn.h>
#include <unistd.h>

#include <algorithm>
#include <future>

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

// Found at start-up, because the path may be relative and the program may change directory.
const fs::path own_file = []() noexcept {
  Dl_info info{};
  std::error_code ignored;
  return dladdr(&flags, &info) != 0 ? fs::canonical(info.dli_fname, ignored) : fs::path();
}();

fs::path build(const Strings& sources, const Strings& words) {
  Strings command{own_file.parent_path().parent_path() / "bin" / "kernport", "cache", "build"};
  command.insert(command.end(), words.begin(), words.end());
  command.insert(command.end(), sources.begin(), sources.end());

  auto running = std::async(std::launch::async, run_process, command);
  if (running.wait_for(std::chrono::seconds(1)) == std::future_status::timeout &&
      isatty(STDERR_FILENO) != 0) {
    fmt::print(stderr, "kernport: building {} (once; it is cached)\n", join(sources, ", "));
  }
  const ProcessResult result = running.get();
  // It prints the path only on success. The status is lost if the host ignores SIGCHLD.
  if (result.status <= 0 && result.output.ends_with('\n')) {
    return result.output.substr(0, result.output.size() - 1);
  }
  const bool known = result.status > KP_OK && result.status <= KP_SYSTEM_ERROR;
  std::string_view message = trim(result.errors);
  if (constexpr std::string_view prefix = "kernport: "; message.starts_with(prefix)) {
    message.remove_prefix(prefix.size());
  }
  fail(known ? result.status : KP_COMPILE_ERROR, "{}",
       message.empty() ? "the build was stopped" : message);
}

}  // namespace

std::shared_ptr<Library> load_library(const Strings& paths,
                                      std::span<const kp_build_option> options) {
  if (paths.empty()) fail(KP_ARGUMENT_ERROR, "there is no file to load");
  for (const std::string& path : paths) require_regular_file(path);
  const std::string label = join(paths, ", ");
  if (paths.size() == 1 && fs::path(paths[0]).extension() != ".cu") {
    if (!options.empty())
      fail(KP_ARGUMENT_ERROR, "build options are for source files, and {} is not one", label);
    return std::make_shared<Library>(label, Version::load(paths[0]));
  }
  Strings sources;
  Strings words;
  for (const std::string& path : paths) sources.push_back(fs::absolute(path));
  for (const kp_build_option& option : options) words.push_back(flag_for(option));
  const auto instantiate = [sources, words](const std::string& name) {
    Strings more = words;
    more.push_back("--instantiate=" + name);
    return Version::load(build(sources, more));
  };
  return std::make_shared<Library>(label, Version::load(build(sources, words)), instantiate);
}

}  // namespace kp
