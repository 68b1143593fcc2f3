#include "library/source.hpp"

#include <algorithm>

#include "device/current.hpp"
#include "library/command.hpp"
#include "library/loading.hpp"
#include "support/error.hpp"
#include "support/text.hpp"

namespace kp {
namespace {

size_t digest_of(const std::string& path) {
  require_regular_file(path);
  return std::hash<std::string>()(read_file(path));
}

BuildRequest request_for(const Strings& paths, Options options, std::string text) {
  BuildRequest request{source_options(options), std::move(text),
                       selected_stream() != 0 ? current_device().id() : ""};
  for (const std::string& path : paths) request.options.sources.push_back(fs::absolute(path));
  return request;
}

fs::path cached_file(const BuildRequest& request) {
  const Strings& paths = request.options.sources;
  Strings words = Strings{"cache", "build"} + source_flags(request.options);
  if (!request.device.empty()) words.push_back("--device=" + request.device);
  words = words + (paths.empty() ? Strings{"-"} : paths);
  if (!command_has_ended(words, request.text)) {
    if (auto found = Cache(command_file()).find(request)) return *found;
  }
  return run_command(words, request.text, paths.empty() ? inline_label : join(paths, ", "));
}

}  // namespace

Source::Source(const Strings& paths, Options options, std::string text)
    : Source(request_for(paths, options, std::move(text))) {}

Source::Source(BuildRequest request) : request_(std::move(request)) {
  for (const std::string& path : request_.options.sources) digests_.push_back(digest_of(path));
}

void Source::require_unchanged(const std::string& purpose) const {
  const Strings& paths = request_.options.sources;
  for (size_t index = 0; index < paths.size(); ++index) {
    if (digest_of(paths[index]) == digests_[index]) continue;
    fail(KP_LIBRARY_ERROR, "{} has changed since it was loaded, so reload it for {}", paths[index],
         purpose);
  }
}

Source Source::with_instance(const std::string& name) const {
  require_unchanged(name);
  Source other = *this;
  other.request_.options.instantiate.push_back(name);
  return other;
}

bool Source::needs_build(const Provenance& built, const Device& device) const {
  const BuildOptions& options = request_.options;
  const bool for_gpu = !built.architectures.empty();
  if (for_gpu != (device.kind() == DeviceKind::cuda)) return options.targets.empty();
  return for_gpu && options.architectures.empty() && options.nvcc_flags.empty() &&
         std::ranges::count(split(built.architectures, " "), device.identity().architecture) == 0;
}

std::shared_ptr<Version> Source::build_for(const Device& device) const {
  require_unchanged(device.id());
  Source other = *this;
  other.request_.device = device.id();
  return other.build();
}

std::shared_ptr<Version> Source::build() const {
  for (int tries = 3;; --tries) {
    const fs::path file = cached_file(request_);
    try {
      return load_from_cache(file);
    } catch (const Error&) {
      if (tries == 0 || is_there(file)) throw;  // or else another process has just made room
    }
  }
}

}  // namespace kp
