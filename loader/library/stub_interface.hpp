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

  /// `frame` is as Frame::data(). Returns what the stub does.
  int32_t call(void (*stub)(), const kp_launch* launch, std::byte* frame) const;

 private:
  std::vector<ffi_type*> types_;
  std::vector<size_t> offsets_;
  mutable ffi_cif interface_{
      .abi = FFI_DEFAULT_ABI};  // ffi_call only reads it, but is not declared so
#if FFI_VERSION_NUMBER >= 30700
  ffi_call_plan* plan_ = nullptr;
#endif
};

}  // namespace kp
