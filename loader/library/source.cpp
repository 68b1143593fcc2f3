#include "library/source.hpp"

#include <algorithm>

#include "device/current.hpp"
#include "library/command.hpp"
#include "library/loading.hpp"
#include "support/text.hpp"

namespace kp {
namespace {

size_t digest_of(const std::string& path) { return std::hash<std::string>()(read_file(path)); }

}  // namespace

Source::Source(const Strings& paths, Options options, std::string text)
    : text_(std::move(text)), words_(source_flags(options)) {
  for (const std::string& path : paths) {
    paths_.push_back(fs::absolute(path));
    digests_.push_back(digest_of(path));
  }
  if (selected_stream() != 0) device_ = current_device().id();
}

Source Source::with_instance(const std::string& name) const {
  Source other = *this;
  other.words_.push_back("--instantiate=" + name);
  return other;
}

bool Source::has(std::string_view flag) const {
  return std::ranges::any_of(words_, [&](const auto& word) { return word.starts_with(flag); });
}

bool Source::needs_build(const Provenance& built, const Device& device) const {
  const bool for_gpu = !built.architectures.empty();
  if (for_gpu != (device.kind() == DeviceKind::cuda)) return !has("--target=");
  return for_gpu && !has("--arch=") && !has("--nvcc-flag=") &&
         std::ranges::count(split(built.architectures, " "), device.identity().architecture) == 0;
}

std::shared_ptr<Version> Source::build_for(const Device& device) const {
  for (size_t index = 0; index < paths_.size(); ++index) {
    require_regular_file(paths_[index]);
    if (digest_of(paths_[index]) == digests_[index]) continue;
    fail(KP_LIBRARY_ERROR, "{} has changed since it was loaded, so load it again for {}",
         paths_[index], device.id());
  }
  return build(device.id());
}

std::shared_ptr<Version> Source::build(const std::string& device) const {
  Strings command{"cache", "build"};
  if (!device.empty()) command.push_back("--device=" + device);
  command.insert(command.end(), words_.begin(), words_.end());
  command.insert(command.end(), paths_.begin(), paths_.end());
  if (paths_.empty()) command.emplace_back("-");
  return load_from_cache(
      run_command(command, text_, paths_.empty() ? inline_label : join(paths_, ", ")));
}

}  // namespace kp
