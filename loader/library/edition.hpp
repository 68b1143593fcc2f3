#pragma once

#include <functional>

#include "library/versions.hpp"
#include "memory/buffer.hpp"
#include "support/spin_lock.hpp"

namespace kp {

/// The kernel of another build that has this one's place; null if there is none. NVRTC and nvcc may
/// spell a type differently, so only overloads go by their parameters.
Kernel* twin_in(Version& version, const Signature& signature);

/// The kernels of one version that a name stands for.
struct Choice {
  /// Shares the ownership of the version, which stays loaded while the result is held.
  [[nodiscard]] std::shared_ptr<Kernel> share(Kernel& kernel) const { return {version, &kernel}; }

  std::shared_ptr<Version> version;
  std::vector<Kernel*> kernels;
};

/// What a name has been found to stand for in an edition.
class Found {
 public:
  Found(std::shared_ptr<Versions> versions, std::vector<Kernel*> kernels);

  [[nodiscard]] const Choice& choice() const { return choice_; }
  /// The same kernels, in their order, in the version for `device`. Null if that would block, and
  /// may not.
  const Choice* on(Device& device, bool may_block = true);
  /// Copies, which do not keep the code loaded.
  [[nodiscard]] const auto& signatures() const { return signatures_; }
  [[nodiscard]] Versions& versions() const { return *versions_; }

 private:
  std::shared_ptr<Versions> versions_;
  Choice choice_;
  std::shared_ptr<const std::vector<Signature>> signatures_;
  SpinLock mutex_;
  std::map<const Version*, Choice> elsewhere_;
};

/// All that a library runs from one load to the next: its code for each device, and the instances
/// and declarations that have been added to it.
class Edition {
 public:
  using LoadAgain = std::function<std::shared_ptr<Edition>()>;

  /// `label` is what the user asked to load, for messages.
  Edition(std::string label, std::shared_ptr<Versions> versions, LoadAgain load_again)
      : label_(std::move(label)), versions_(std::move(versions)), again_(std::move(load_again)) {}

  [[nodiscard]] const std::string& label() const { return label_; }
  [[nodiscard]] Version& version() const { return *versions_->version(); }
  [[nodiscard]] Versions& versions() const { return *versions_; }
  [[nodiscard]] std::shared_ptr<Edition> load_again() const { return again_(); }

  /// The result lasts as long as this does. Null if it would have to build, and may not.
  Found* find(const std::string& name, bool may_block = true);
  /// Returns what the name stands for from now on, which another thread may have found first.
  Found* remember(const std::string& name, std::unique_ptr<Found> found);
  std::vector<std::pair<std::string, Found*>> all_found();

  std::shared_ptr<Buffer> variable(const std::string& name, Device& device);

  /// Every device on which it may have work queued.
  std::set<Device*> devices();

  /// Readies the kernels that have run in `old`, and fails if one could not run now.
  void take_over_from(Edition& old);
  /// Ends the handles of its variables.
  void retire();

 private:
  std::string label_;
  std::shared_ptr<Versions> versions_;
  LoadAgain again_;
  std::shared_ptr<std::atomic<bool>> retired_ = std::make_shared<std::atomic<bool>>(false);
  SpinLock mutex_;
  std::map<std::string, std::unique_ptr<Found>> found_;
};

}  // namespace kp
