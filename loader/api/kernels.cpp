#include "api/boundary.hpp"
#include "api/describe.hpp"
#include "launch/deduction.hpp"
#include "launch/expectation.hpp"
#include "standard/functions.hpp"

using namespace kp;

kp_status kp_kernel_find(kp_library library, const char* name, kp_kernel* kernel) {
  return waiting([&] {
    required(kernel, "kernel");
    *kernel =
        handles::add(KernelHandle::find(handles::get<Library>(library), required(name, "name")));
  });
}

kp_status kp_kernel_find_again(kp_kernel kernel, kp_kernel* fresh) {
  return waiting([&] {
    required(fresh, "fresh");
    const auto old = handles::get<KernelHandle>(kernel);
    *fresh = handles::add(old->shaped(old->rules()));
  });
}

kp_status kp_kernel_shaped(kp_kernel kernel, const kp_build_option* rules, uint64_t count,
                           kp_kernel* shaped) {
  return waiting([&] {
    required(shaped, "shaped");
    const auto handle = handles::get<KernelHandle>(kernel);
    ShapeRules all = handle->rules() ? *handle->rules() : ShapeRules();
    for (const kp_build_option& rule : required(rules, count, "rules")) {
      const std::string name = required(rule.name, "a rule's name");
      std::erase_if(all, [&name](const auto& earlier) { return earlier.first == name; });
      all.emplace_back(name, required(rule.value, "a rule's value"));
    }
    *shaped = handles::add(handle->shaped(std::make_shared<ShapeRules>(std::move(all))));
  });
}

kp_status kp_kernel_deduce(kp_kernel kernel, const kp_value* arguments, uint64_t count,
                           kp_kernel* instance) {
  return waiting([&] {
    required(instance, "instance");
    const auto handle = handles::get<KernelHandle>(kernel);
    const Arguments values = required(arguments, count, "arguments");
    *instance = handles::add(deduce_partly(*handle, values)->shaped(handle->rules()));
  });
}

kp_status kp_kernel_expect(kp_kernel kernel, const kp_expected* parameters, uint64_t count,
                           kp_kernel* typed) {
  return waiting([&] {
    required(typed, "typed");
    const auto handle = handles::get<KernelHandle>(kernel);
    const auto revision = handle->library().current();
    const Kernel& found =
        expected_kernel(handle->kernels(*revision), required(parameters, count, "parameters"));
    *typed = handles::add(handle->fixed_to(*revision, found, nullptr, "a typed handle"));
  });
}

kp_status kp_kernel_release(kp_kernel kernel) { return release_handle(HandleKind::kernel, kernel); }

kp_status kp_kernel_signature(kp_kernel kernel, const char** signature) {
  return guarded([&] {
    const auto handle = handles::get<KernelHandle>(kernel);
    const auto revision = handle->library().current();
    return_text(signature, signatures_of(handle->kernels(*revision)));
  });
}

kp_status kp_kernel_describe(kp_kernel kernel, const char** json) {
  return guarded([&] { return_text(json, describe(*handles::get<KernelHandle>(kernel))); });
}

kp_status kp_std_call(const char* name, const kp_value* arguments, uint64_t count, uint32_t flags,
                      kp_value* result) {
  return settling([&] {
    call_standard(required(name, "name"), required(arguments, count, "arguments"), flags,
                  *required(result, "result"));
  });
}
