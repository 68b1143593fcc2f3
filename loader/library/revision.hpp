#pragma once

#include <functional>

#include "library/overloads.hpp"
#include "memory/buffer.hpp"

namespace kp {

/// All that a library runs from one load to the next: its code for each device, and the instances
/// and declarations that have been added to it.
class Revision {
 public:
  using LoadAgain = std::function<std::shared_ptr<Revision>()>;

  /// `label` is what the user asked to load, for messages.
  Revision(std::string label, std::shared_ptr<BuildSet> builds, LoadAgain load_again)
      : label_(std::move(label)), builds_(std::move(builds)), again_(std::move(load_again)) {}

  [[nodiscard]] const std::string& label() const { return label_; }
  [[nodiscard]] Build& build() const { return *builds_->first(); }
  [[nodiscard]] BuildSet& builds() const { return *builds_; }
  [[nodiscard]] std::shared_ptr<Revision> load_again() const { return again_(); }

  /// The result lasts as long as this does.
  Overloads* find(const std::string& name);
  /// Builds those of these instances that it lacks in one go, for `find`.
  void instantiate(Strings names);
  /// The names that have been found, which a saved library keeps.
  Memo<std::string, std::shared_ptr<Overloads>>& found() { return found_; }
  std::shared_ptr<Buffer> variable(const std::string& name, Device& device);

  /// Every device on which it may have work queued.
  std::set<Device*> devices();

  /// Readies the kernels that have run in `old`, and fails if one could not run now.
  void take_over_from(Revision& old);
  /// Ends the handles of its variables.
  void retire();

 private:
  std::string label_;
  std::shared_ptr<BuildSet> builds_;
  LoadAgain again_;
  std::shared_ptr<std::atomic<bool>> retired_ = std::make_shared<std::atomic<bool>>(false);
  Memo<std::string, std::shared_ptr<Overloads>> found_;
};

}  // namespace kp
