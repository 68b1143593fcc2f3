#pragma once

#include <array>

#include "library/library.hpp"

namespace kp {

/// What a reference stands for at one moment.
struct Selection {
  /// The first, or one of the others.
  [[nodiscard]] std::shared_ptr<Kernel> share() const { return share(*kernels[0]); }
  [[nodiscard]] std::shared_ptr<Kernel> share(Kernel& kernel) const {
    return choice->share(kernel);
  }

  std::shared_ptr<Edition> edition;
  const Choice* choice = nullptr;
  std::span<Kernel* const> kernels;  ///< none if it would have had to block
  bool is_as_found = false;          ///< whether the signatures are those that it began with
};

/// What a kp_kernel stands for: a kernel of the library's current edition, or several of one name.
class KernelReference final : public Follower {
 public:
  static constexpr HandleKind handle_kind = HandleKind::kernel;

  /// Fails with a NotFoundError that lists the near names.
  static std::shared_ptr<KernelReference> find(const std::shared_ptr<Library>& library,
                                               const std::string& name);
  /// A reference to one kernel of a selection, whose types no reload may change. `holder` is such
  /// as "a bound launch", for messages.
  [[nodiscard]] std::shared_ptr<KernelReference> fix(const Selection& selection,
                                                     const Kernel& kernel,
                                                     const char* holder) const;

  [[nodiscard]] const std::string& name() const { return name_; }
  [[nodiscard]] Library& library() const { return *library_; }

  /// With a device, the kernels are those that run there.
  [[nodiscard]] Selection select(Device* device = nullptr, bool may_block = true) const {
    return select_in(library_->current(), device, may_block);
  }
  [[nodiscard]] Selection select_in(std::shared_ptr<Edition> edition, Device* device,
                                    bool may_block = true) const;

  /// For a launch that has passed its checks: lets later ones on that device borrow the launcher.
  void note_launched(const Selection& selection, const Device& device);
  /// Null unless the edition in service has been noted for the device. Only inside a Borrowing.
  [[nodiscard]] const Launcher* borrow_launcher(const Device& device) const {
    for (const auto& place : noted_) {
      const Kernel::Ready* ready = place;
      if (!ready || &ready->device == &device) return ready ? ready->launcher.get() : nullptr;
    }
    return nullptr;
  }

  void check(Edition& next) override;
  void forget() override;

 private:
  using Signatures = std::shared_ptr<const std::vector<Signature>>;

  KernelReference(std::shared_ptr<Library> library, std::string name, Signatures as_found,
                  const char* holder)
      : library_(std::move(library)),
        name_(std::move(name)),
        as_found_(std::move(as_found)),
        holder_(holder) {}

  [[nodiscard]] size_t place_among(const Found& found) const;

  std::array<std::atomic<const Kernel::Ready*>, 8> noted_{};
  std::shared_ptr<Library> library_;
  std::string name_;
  Signatures as_found_;
  const char* holder_;  ///< null unless its types are fixed
};

}  // namespace kp
