#include "call/stub_launcher.hpp"

#include <ffi.h>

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

class StubLauncher final : public Launcher {
 public:
  StubLauncher(const Signature& signature, void (*stub)(), const ReadyKernel& kernel)
      : Launcher(signature, kernel), stub_(stub), types_{&ffi_type_pointer} {
    for (const Parameter& parameter : signature.parameters) {
      types_.push_back(ffi_type_of(*parameter.type));
      offsets_.push_back(parameter.offset);
    }
    if (ffi_prep_cif(&interface_, FFI_DEFAULT_ABI, static_cast<unsigned>(types_.size()),
                     &ffi_type_sint32, types_.data()) != FFI_OK) {
      fail(KP_LIBRARY_ERROR, "libffi cannot call {}", signature.text());
    }
  }

 private:
  [[gnu::hot]] int32_t start(const kp_launch& launch, std::byte* frame) const override {
    const kp_launch* first = &launch;
    PerArgument<void*> values(1 + offsets_.size(), boost::container::default_init);
    values[0] = static_cast<void*>(&first);
    for (size_t i = 0; i < offsets_.size(); ++i) values[1 + i] = frame + offsets_[i];
    ffi_sarg status = 0;  // libffi widens a small result to a whole register
    ffi_call(&interface_, stub_, &status, values.data());
    return static_cast<int32_t>(status);
  }

  void (*stub_)();
  std::vector<ffi_type*> types_;
  std::vector<size_t> offsets_;
  mutable ffi_cif interface_;  // ffi_call only reads it, but is not declared so
};

}  // namespace

std::unique_ptr<Launcher> make_stub_launcher(const Signature& signature, void (*stub)(),
                                             const ReadyKernel& kernel) {
  return std::make_unique<StubLauncher>(signature, stub, kernel);
}

}  // namespace kp
