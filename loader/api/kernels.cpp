#include "api/boundary.hpp"
#include "api/describe.hpp"
#include "call/expectation.hpp"

using namespace kp;

kp_status kp_kernel_find(kp_library library, const char* name, kp_kernel* kernel) {
  return waiting([&] {
    required(kernel, "kernel");
    *kernel =
        handles::add(KernelReference::find(handles::get<Library>(library), required(name, "name")));
  });
}

kp_status kp_kernel_find_again(kp_kernel kernel, kp_kernel* fresh) {
  return waiting([&] {
    required(fresh, "fresh");
    const auto old = handles::get<KernelReference>(kernel);
    *fresh = handles::add(KernelReference::find(old->library().shared_from_this(), old->name()));
  });
}

kp_status kp_kernel_expect(kp_kernel kernel, const kp_expected* parameters, uint64_t count,
                           kp_kernel* typed) {
  return waiting([&] {
    required(typed, "typed");
    const auto reference = handles::get<KernelReference>(kernel);
    const Selection selection = reference->select();
    const Kernel& found = expected_kernel(selection, required(parameters, count, "parameters"));
    *typed = handles::add(reference->fix(selection, found, "a typed handle"));
  });
}

kp_status kp_kernel_release(kp_kernel kernel) { return release_handle(HandleKind::kernel, kernel); }

kp_status kp_kernel_signature(kp_kernel kernel, const char** signature) {
  return guarded([&] {
    return_text(signature, signatures_of(handles::get<KernelReference>(kernel)->select()));
  });
}

kp_status kp_kernel_describe(kp_kernel kernel, const char** json) {
  return guarded([&] { return_text(json, describe(*handles::get<KernelReference>(kernel))); });
}
