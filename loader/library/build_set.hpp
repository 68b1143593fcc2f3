#pragma once

#include <optional>

#include "library/shared_variables.hpp"
#include "library/source.hpp"
#include "support/memo.hpp"

namespace kp {

/// A build, with the others of the same code that further devices need.
class BuildSet : public std::enable_shared_from_this<BuildSet> {
 public:
  explicit BuildSet(std::shared_ptr<Build> build);
  explicit BuildSet(Source source);

  /// Has `instance`, a build of the same sources, share the variables of this one and of its
  /// earlier instances. Comes before any kernel of `instance` is found.
  void add_instance(const std::shared_ptr<BuildSet>& instance);

  [[nodiscard]] const std::shared_ptr<Build>& first() const { return build_; }
  /// None for what was built already.
  [[nodiscard]] const std::optional<Source>& source() const { return source_; }

  /// The build that serves `device`: this one, a build of the source for it, or for a further
  /// CPU device a copy with variables of its own.
  std::shared_ptr<Build> on(Device& device);

  /// Whether that is known already.
  bool serves(const Device& device);
  /// What `check` runs: a check build of the source, or else the same code loaded again.
  std::shared_ptr<Build> for_check();
  /// The builds that serve `device`, of which the first that has a variable keeps its value.
  std::vector<std::shared_ptr<Build>> variable_holders(Device& device);

  /// Every device on which one of them may have work queued.
  std::set<Device*> devices();

 private:
  void share_variables(Build& build) const;

  std::shared_ptr<Build> build_;
  std::optional<Source> source_;
  VariableLock variable_lock_ = std::make_shared<std::shared_mutex>();
  EarlierBuilds earlier_;  ///< null unless this is an instance
  SpinLock mutex_;
  std::vector<std::weak_ptr<BuildSet>> instances_;
  Memo<std::pair<DeviceKind, int>, std::shared_ptr<Build>> by_device_;
  Memo<std::monostate, std::shared_ptr<Build>> for_check_;
};

}  // namespace kp
