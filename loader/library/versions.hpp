#pragma once

#include <optional>

#include "library/source.hpp"

namespace kp {

/// A version, with the others that further devices need.
class Versions {
 public:
  explicit Versions(std::shared_ptr<Version> version) : version_(std::move(version)) {}
  explicit Versions(Source source) : version_(source.build()), source_(std::move(source)) {}

  [[nodiscard]] const std::shared_ptr<Version>& version() const { return version_; }
  /// None for what was built already.
  [[nodiscard]] const std::optional<Source>& source() const { return source_; }

  /// The version that serves `device`: this one, a build of the source for it, or for a further
  /// CPU device a copy with variables of its own. Null if that would block, and may not.
  std::shared_ptr<Version> on(Device& device, bool may_block = true);

  /// Every device on which one of them may have work queued.
  std::set<Device*> devices();

 private:
  std::shared_ptr<Version> version_;
  std::optional<Source> source_;
  std::mutex mutex_;
  std::map<std::pair<DeviceKind, int>, std::shared_ptr<Version>> by_device_;
};

}  // namespace kp
