#pragma once

#include <ffi.h>

#include <boost/noncopyable.hpp>

#include "model/signature.hpp"

namespace kp {

/// Calls the stubs of one signature through libffi.
class StubInterface : boost::noncopyable {
 public:
  explicit StubInterface(const Signature& signature);
  ~StubInterface();

  /// `values` has the address of each argument, of which the first is a pointer to the kp_launch.
  /// libffi widens the stub's result to a whole register.
  void call(void (*stub)(), int64_t* result, void** values) const {
    static_assert(sizeof *result == sizeof(ffi_sarg));
#if FFI_VERSION_NUMBER >= 30700
    ffi_call_plan_invoke(plan_, stub, result, values);
#else
    ffi_call(&interface_, stub, result, values);
#endif
  }

 private:
  std::vector<ffi_type*> types_;
  mutable ffi_cif interface_{
      .abi = FFI_DEFAULT_ABI};  // ffi_call only reads it, but is not declared so
#if FFI_VERSION_NUMBER >= 30700
  ffi_call_plan* plan_ = nullptr;
#endif
};

}  // namespace kp
