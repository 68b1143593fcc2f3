#include "library/stub_interface.hpp"

#include "support/error.hpp"

namespace kp {
namespace {

ffi_type* ffi_type_of(const Type& type) {
  switch (type.kind == Kind::enumeration ? type.element->dtype : type.dtype) {
    case KP_BOOL:
    case KP_UINT8: return &ffi_type_uint8;
    case KP_UINT16: return &ffi_type_uint16;
    case KP_UINT32: return &ffi_type_uint32;
    case KP_UINT64: return &ffi_type_uint64;
    case KP_INT8: return &ffi_type_sint8;
    case KP_INT16: return &ffi_type_sint16;
    case KP_INT32: return &ffi_type_sint32;
    case KP_INT64: return &ffi_type_sint64;
    case KP_FLOAT32: return &ffi_type_float;
    case KP_FLOAT64: return &ffi_type_double;
    default: return &ffi_type_pointer;  // or a texture, which is 64 bits too
  }
}

}  // namespace

StubInterface::StubInterface(const Signature& signature) : types_{&ffi_type_pointer} {
  for (const Parameter& parameter : signature.parameters)
    types_.push_back(ffi_type_of(*parameter.type));
  if (ffi_prep_cif(&interface_, FFI_DEFAULT_ABI, static_cast<unsigned>(types_.size()),
                   &ffi_type_sint32, types_.data()) != FFI_OK) {
    fail(KP_LIBRARY_ERROR, "libffi cannot call {}", signature.text());
  }
#if FFI_VERSION_NUMBER >= 30700
  plan_ = ffi_call_plan_alloc(&interface_);
  if (!plan_) throw std::bad_alloc();
#endif
}

#if FFI_VERSION_NUMBER >= 30700
StubInterface::~StubInterface() { ffi_call_plan_free(plan_); }
#else
StubInterface::~StubInterface() = default;
#endif

}  // namespace kp
