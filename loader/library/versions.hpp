#pragma once

#include <optional>

#include "library/shared_variables.hpp"
#include "library/source.hpp"
#include "support/spin_lock.hpp"

namespace kp {

/// A version, with the others that further devices need.
class Versions : public std::enable_shared_from_this<Versions> {
 public:
  explicit Versions(std::shared_ptr<Version> version);
  explicit Versions(Source source);

  /// Has `instance`, a build of the same sources, share the variables of this one and of its
  /// earlier instances. Comes before any kernel of `instance` is found.
  void add_instance(const std::shared_ptr<Versions>& instance);

  [[nodiscard]] const std::shared_ptr<Version>& version() const { return version_; }
  /// None for what was built already.
  [[nodiscard]] const std::optional<Source>& source() const { return source_; }

  /// The version that serves `device`: this one, a build of the source for it, or for a further
  /// CPU device a copy with variables of its own. Null if that would block, and may not.
  std::shared_ptr<Version> on(Device& device, bool may_block = true);

  /// What `check` runs: a check build of the source, or else the same code loaded again.
  std::shared_ptr<Version> for_check();
  /// The versions that serve `device`, of which the first that has a variable keeps its value.
  std::vector<std::shared_ptr<Version>> variable_holders(Device& device);

  /// Every device on which one of them may have work queued.
  std::set<Device*> devices();

 private:
  void share_variables(Version& version) const;

  std::shared_ptr<Version> version_;
  std::optional<Source> source_;
  VariableLock variable_lock_ = std::make_shared<std::shared_mutex>();
  EarlierVersions earlier_;  ///< null unless this is an instance
  SpinLock mutex_;
  std::vector<std::weak_ptr<Versions>> instances_;
  std::map<std::pair<DeviceKind, int>, std::shared_ptr<Version>> by_device_;
  std::shared_ptr<Version> for_check_;
};

}  // namespace kp
