#pragma once

#include <boost/noncopyable.hpp>

#include "device/shared_cell.hpp"
#include "library/revision.hpp"
#include "support/spin_lock.hpp"

namespace kp {

/// A kernel handle or a bound launch: it outlasts reloads, and may refuse one.
class ReloadObserver : boost::noncopyable {
 public:
  virtual ~ReloadObserver() = default;

  /// Fails if it could not work with `next`, which then does not go into service.
  virtual void check(Revision& next) = 0;
  /// Drops its pointers into the revision in service. The library's lock is held.
  virtual void forget_launchers() {}
};

/// What a kp_library stands for: the revision that is in service.
class Library : public std::enable_shared_from_this<Library> {
 public:
  static constexpr HandleKind handle_kind = HandleKind::library;

  explicit Library(const std::shared_ptr<Revision>& revision)
      : label_(revision->label()), revision_(revision) {}

  /// Fails if it has been closed.
  [[nodiscard]] std::shared_ptr<Revision> current() const;

  void add(const std::shared_ptr<ReloadObserver>& observer);
  /// Runs `borrow` only if `revision` is in service, which it then is until the next
  /// forget_launchers().
  void while_serving(const Revision& revision, const std::function<void()>& borrow);

  /// A library of what its files hold now.
  [[nodiscard]] std::shared_ptr<Library> load_again() const;
  /// Puts the revision of `replacement` in service, and makes that stand for this library. A
  /// failure changes neither.
  void replace_with(Library& replacement);

  /// Every device on which it may have work queued.
  std::set<Device*> devices();
  void close();

 private:
  using Observers = std::vector<std::shared_ptr<ReloadObserver>>;

  /// Itself, or the one that it stands for.
  std::shared_ptr<Library> principal();
  /// Each needs the lock.
  [[nodiscard]] Observers observers() const;
  Observers put_in_service(std::shared_ptr<Revision> revision);

  std::string label_;
  SharedCell<Revision> revision_;
  SharedCell<Library> stands_for_{nullptr};
  SpinLock mutex_;
  std::vector<std::weak_ptr<ReloadObserver>> observers_;
};

}  // namespace kp
