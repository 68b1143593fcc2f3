#include "library/kernel_handle.hpp"

#include <algorithm>

#include "support/error.hpp"
#include "support/text.hpp"

namespace kp {

std::shared_ptr<KernelHandle> KernelHandle::find(const std::shared_ptr<Library>& library,
                                                 const std::string& name) {
  const auto revision = library->current();
  const Overloads& found = *revision->find(name);
  std::shared_ptr<KernelHandle> made(new KernelHandle(library, name, found.signatures(), nullptr));
  made->adapts_ = made->deduces_ = !found.templates().empty();
  library->add(made);
  return made;
}

std::shared_ptr<KernelHandle> KernelHandle::shaped(std::shared_ptr<const ShapeRules> rules) const {
  auto made = find(library_, name_);
  if (!rules) return made;
  made->shaping_ = std::make_shared<Shaping>(std::move(rules), *made->as_found_);
  made->adapts_ = true;
  return made;
}

void KernelHandle::remember(Revision& revision, Deduced call) {
  Deduced& kept =
      (void(std::scoped_lock(deduced_lock_)), all_deduced_.emplace_front(std::move(call)));
  if (has_changed(revision)) return;
  library_->while_serving(revision, [&] {
    kept.next = deduced_;
    deduced_ = &kept;
  });
}

std::shared_ptr<KernelHandle> KernelHandle::fixed_to(Revision& revision, const Kernel& kernel,
                                                     Device* device, const char* holder) const {
  Overloads& found = *revision.find(name_);
  const Kernels all = device ? found.on(*device) : found.kernels();
  const auto place = static_cast<size_t>(std::ranges::find(all, &kernel) - all.begin());
  const Signature& signature = found.signatures()->at(place);
  std::shared_ptr<KernelHandle> made(new KernelHandle(
      library_, name_, std::make_shared<std::vector<Signature>>(1, signature), holder));
  library_->add(made);
  return made;
}

size_t KernelHandle::place_among(const Overloads& found) const {
  const Signature& wanted = as_found_->front();
  const std::vector<Signature>& all = *found.signatures();
  const auto fits = [&](const Signature& each) { return each.has_types_of(wanted); };
  // long and long long are one type here, and two overloads to the compiler.
  const bool ambiguous = std::ranges::count_if(all, fits) > 1;
  std::vector<std::string> others;
  for (size_t place = 0; place < all.size(); ++place) {
    if (fits(all[place]) &&
        (!ambiguous || all[place].text_without_names() == wanted.text_without_names()))
      return place;
    others.push_back(all[place].text());
  }
  const std::string now = join(others, " or ");
  fail(KP_LIBRARY_ERROR, "{} relies on {}, {}", holder_, wanted.text(),
       now == wanted.text() ? "one of whose types is now defined differently"
                            : "which is now " + now);
}

Kernels KernelHandle::kernels(Revision& revision, Device* device) const {
  Overloads& found = *revision.find(name_);
  const Kernels all = device ? found.on(*device) : found.kernels();
  return holder_ ? all.subspan(place_among(found), 1) : all;
}

bool KernelHandle::has_changed(Revision& revision) const {
  if (holder_) return false;  // it goes by position, so its parameters may be renamed
  const Signatures& now = revision.find(name_)->signatures();
  return now != as_found_ && !std::ranges::equal(*now, *as_found_, &Signature::is_called_like);
}

void KernelHandle::remember(Revision& revision, const Launcher& launcher) {
  if (has_changed(revision)) return;
  Overloads* several = as_found_->size() > 1 ? revision.find(name_) : nullptr;
  library_->while_serving(revision, [&] {
    overloads_ = several;
    if (several) return;
    auto* const place = std::ranges::find_if(
        launchers_, [&](const Launcher* each) { return !each || each == &launcher; });
    if (place != launchers_.end()) *place = &launcher;
  });
}

void KernelHandle::check(Revision& next) {
  if (!holder_) return;
  try {
    static_cast<void>(place_among(*next.find(name_)));
  } catch (const Error& error) {
    if (error.status() != KP_NOT_FOUND_ERROR) throw;
    fail(KP_LIBRARY_ERROR, "{} relies on {}, which has gone", holder_, as_found_->front().text());
  }
}

void KernelHandle::forget_launchers() {
  for (auto& place : launchers_) place = nullptr;
  deduced_ = nullptr;
  if (Overloads* old = overloads_.exchange(nullptr)) Borrowing::retire(old->shared_from_this());
}

}  // namespace kp
