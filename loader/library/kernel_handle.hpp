#pragma once

#include <array>
#include <forward_list>

#include "library/library.hpp"
#include "model/shape_rules.hpp"

namespace kp {

/// What a kp_kernel stands for: a name, whose kernels are those of the library's revision in
/// service.
class KernelHandle final : public ReloadObserver,
                           public std::enable_shared_from_this<KernelHandle> {
 public:
  static constexpr HandleKind handle_kind = HandleKind::kernel;

  /// Fails with a NotFoundError that lists the near names.
  static std::shared_ptr<KernelHandle> find(const std::shared_ptr<Library>& library,
                                            const std::string& name);
  /// A handle for one of its kernels in `revision`, whose types no reload may change. `holder` is
  /// such as "a bound launch", for messages.
  [[nodiscard]] std::shared_ptr<KernelHandle> fixed_to(Revision& revision, const Kernel& kernel,
                                                       Device* device, const char* holder) const;

  [[nodiscard]] const std::string& name() const { return name_; }
  [[nodiscard]] Library& library() const { return *library_; }
  /// Its kernels, which last as long as `revision`. With a device, those that run there.
  [[nodiscard]] Kernels kernels(Revision& revision, Device* device = nullptr) const;
  /// Whether their signatures differ from those that the handle began with.
  [[nodiscard]] bool has_changed(Revision& revision) const;

  /// Lets later launches skip the look-up, which has led to this launcher.
  void remember(Revision& revision, const Launcher& launcher);
  /// That launcher, if the name has no other kernel and its revision is still in service; else
  /// null. `borrowing` keeps its code.
  [[nodiscard, gnu::always_inline]] const Launcher* remembered(const Device& device,
                                                               Borrowing& borrowing) const {
    if (!borrowing.is_active()) return nullptr;
    for (const Launcher* launcher : launchers_) {
      if (rarely(!launcher)) break;
      if (rarely(&launcher->device() != &device)) continue;
      borrowing.note(&launcher->kernel().build());
      return launcher;
    }
    return nullptr;
  }

  /// Likewise the name's kernels, if it has several.
  [[nodiscard]] Overloads* remembered_overloads(Borrowing& borrowing) const {
    return borrowing.is_active() ? borrowing.note(overloads_.load()) : nullptr;
  }

  /// What an argument tells of a template's types. A dtype of KP_BYTES tells nothing.
  struct Clue {
    bool operator==(const Clue&) const = default;

    kp_dtype dtype = KP_BYTES;
    bool is_array = false;
  };
  /// An earlier call of a template, in a list.
  struct Deduced {
    std::vector<Clue> clues;
    Strings names = {};
    std::shared_ptr<KernelHandle> instance = nullptr;  ///< null for this handle's own kernels
    const Deduced* next = nullptr;
  };
  /// Whether its name is a template's, with arguments left open.
  [[nodiscard]] bool deduces() const { return deduces_; }
  [[nodiscard]] const Deduced* deduced() const { return deduced_; }
  /// Keeps it for as long as this lasts, and lists it while `revision` is in service.
  void remember(Revision& revision, Deduced call);

  /// The same name, with rules for its arguments' shapes. They may be null.
  [[nodiscard]] std::shared_ptr<KernelHandle> shaped(std::shared_ptr<const ShapeRules> rules) const;
  [[nodiscard]] const Shaping* shaping() const { return shaping_.get(); }
  [[nodiscard]] std::shared_ptr<const ShapeRules> rules() const {
    return shaping_ ? shaping_->rules : nullptr;
  }
  /// Whether a call must go through launch/adaptation.hpp.
  [[nodiscard]] bool adapts() const { return adapts_; }

  void check(Revision& next) override;
  void forget_launchers() override;

 private:
  using Signatures = std::shared_ptr<const std::vector<Signature>>;

  KernelHandle(std::shared_ptr<Library> library, std::string name, Signatures as_found,
               const char* holder)
      : library_(std::move(library)),
        name_(std::move(name)),
        as_found_(std::move(as_found)),
        holder_(holder) {}
  [[nodiscard]] size_t place_among(const Overloads& found) const;

  bool adapts_ = false;
  std::array<std::atomic<const Launcher*>, 8> launchers_{};
  std::atomic<Overloads*> overloads_{nullptr};
  std::shared_ptr<Library> library_;
  std::string name_;
  Signatures as_found_;
  const char* holder_;  ///< null unless its types are fixed
  bool deduces_ = false;
  std::atomic<const Deduced*> deduced_{nullptr};
  SpinLock deduced_lock_;
  std::forward_list<Deduced> all_deduced_;
  std::shared_ptr<const Shaping> shaping_;
};

}  // namespace kp
