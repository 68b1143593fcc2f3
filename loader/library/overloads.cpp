#include "library/overloads.hpp"

#include "support/error.hpp"

namespace kp {

Kernel* twin_in(Build& build, const Signature& signature) {
  const auto named = [&](const Kernel& each) { return each.signature().name == signature.name; };
  const bool overloaded = std::ranges::count_if(build.kernels(), named) > 1;
  for (Kernel& each : build.kernels()) {
    if (named(each) &&
        (!overloaded || each.signature().text_without_names() == signature.text_without_names()))
      return &each;
  }
  return nullptr;
}

Overloads::Overloads(std::shared_ptr<BuildSet> builds, std::vector<Kernel*> kernels)
    : builds_(std::move(builds)), kernels_(std::move(kernels)) {
  auto signatures = std::make_shared<std::vector<Signature>>();
  for (const Kernel* kernel : kernels_) signatures->push_back(kernel->signature());
  signatures_ = std::move(signatures);
}

Kernels Overloads::on(Device& device) {
  if (served_by_first_ == &device) return kernels_;
  const auto build = builds_->on(device);
  if (build == builds_->first()) {
    served_by_first_ = &device;
    return kernels_;
  }
  return elsewhere_.get(build.get(), [&] {
    std::vector<Kernel*> twins;
    for (const Signature& signature : *signatures_) {
      if (twins.emplace_back(twin_in(*build, signature))) continue;
      fail(KP_NOT_FOUND_ERROR, "the build for {} has no {}", device.id(),
           signature.text_without_names());
    }
    return twins;
  });
}

}  // namespace kp
