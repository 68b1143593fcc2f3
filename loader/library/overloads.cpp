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

Overloads::Overloads(std::shared_ptr<BuildSet> builds, std::vector<Kernel*> kernels,
                     std::vector<Kernel*> templates)
    : builds_(std::move(builds)), templates_(std::move(templates)), kernels_(std::move(kernels)) {
  if (kernels_.empty()) kernels_ = templates_;
  auto signatures = std::make_shared<std::vector<Signature>>();
  for (const Kernel* kernel : kernels_) signatures->push_back(kernel->signature());
  signatures_ = std::move(signatures);
}

void Overloads::require_parameter(const std::string& name) const {
  const auto has_it = [&name](const Kernel* each) {
    return std::ranges::count(each->signature().parameters, name, &Parameter::name) > 0;
  };
  if (name.empty() || std::ranges::any_of(templates_, has_it)) return;
  fail(KP_ARGUMENT_ERROR, "there is no parameter or launch option named \"{}\"", name);
}

Kernels Overloads::on(Device& device) {
  if (served_by_first_ == &device || !has_instances()) return kernels_;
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
