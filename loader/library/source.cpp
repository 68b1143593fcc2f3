#include "library/source.hpp"

#include <algorithm>

#include "device/current.hpp"
#include "library/command.hpp"
#include "library/loading.hpp"
#include "model/cache/manifest.hpp"
#include "support/error.hpp"
#include "support/text.hpp"

namespace kp {
namespace {

BuildRequest request_for(const Strings& paths, Options options, std::string text) {
  BuildRequest request{source_options(options), std::move(text),
                       own_thread().selected_stream != 0 ? current_device().id() : ""};
  request.options.check = checking::checks_from_environment().any();
  std::error_code removed;
  request.options.directory = fs::current_path(removed);  // a later build may run in another
  for (const std::string& path : paths) request.options.sources.push_back(fs::absolute(path));
  return request;
}

fs::path cached_file(const BuildRequest& request) {
  const Strings& paths = request.options.sources;
  Strings words = Strings{"cache", "build"} + source_flags(request.options);
  if (!request.options.directory.empty())
    words.push_back("--directory=" + request.options.directory.native());
  if (!request.device.empty()) words.push_back("--device=" + request.device);
  words = words + (paths.empty() ? Strings{"-"} : paths);
  if (!command_has_ended(words, request.text)) {
    if (auto found = Cache(command_file()).find(request)) return *found;
  }
  return run_command(words, request.text, paths.empty() ? inline_label : join(paths, ", "),
                     paths.empty());
}

/// Empty if it has gone.
std::string record_of(const fs::path& library) try {
  return read_file(manifest_of(library));
} catch (const Error&) {
  return "";
}

}  // namespace

Source::Source(const Strings& paths, Options options, std::string text)
    : Source(request_for(paths, options, std::move(text))) {}

void Source::require_unchanged(const std::string& later_record) const {
  if (record_.empty()) return;
  const Compared compared = command_has_toolchain() ? Compared::all : Compared::users_files;
  if (const auto path = changed_input(record_, compared, later_record))
    fail(KP_LIBRARY_ERROR, "{} has changed since it was loaded, so reload it for {}", *path,
         purpose_);
}

Source Source::with_instance(const std::string& name) const {
  Source other = *this;
  other.request_.options.instantiate.push_back(name);
  other.purpose_ = name;
  return other;
}

bool Source::needs_build(const Provenance& built, const Device& device) const {
  const BuildOptions& options = request_.options;
  const bool for_gpu = built.architectures.find("sm_") != std::string::npos;
  if (for_gpu != (device.kind() == DeviceKind::cuda)) return options.targets.empty();
  return for_gpu && options.architectures.empty() && options.nvcc_flags.empty() &&
         std::ranges::count(split(built.architectures, " "), device.identity().architecture) == 0;
}

std::shared_ptr<Build> Source::build_for(const Device& device) const {
  Source other = *this;
  other.request_.device = other.purpose_ = device.id();
  return other.build();
}

std::shared_ptr<Build> Source::build_for_check() const {
  Source other = *this;
  other.request_.device = "cpu";
  other.request_.options.targets = {"cpu"};
  other.request_.options.check = true;
  other.purpose_ = "a check";
  return other.build();
}

std::shared_ptr<Build> Source::build() {
  require_unchanged();
  // Another process may make room in the cache, or build the entry again, at any time.
  for (int tries = 3;; --tries) {
    const fs::path file = cached_file(request_);
    const std::string record = record_of(file);
    std::shared_ptr<Build> build;
    try {
      build = load_from_cache(file);
    } catch (const Error&) {
      if (tries == 0 || is_there(file)) throw;
      continue;
    }
    if (tries > 0 && (record.empty() || record != record_of(file))) continue;
    require_unchanged(record);
    if (record_.empty()) record_ = record;
    build->set_sources(std::make_shared<checking::Sources>(request_.text));
    return build;
  }
}

}  // namespace kp
