// accumulate.cu as a kernel library of tvm-ffi, whose author writes the launcher. It checks
// nothing.
#include <tvm/ffi/container/tensor.h>
#include <tvm/ffi/extra/c_env_api.h>
#include <tvm/ffi/function.h>

#include "accumulate.cu"

using tvm::ffi::TensorView;

static void launch(TensorView a, TensorView b, TensorView c, int n) {
  const auto stream = static_cast<cudaStream_t>(TVMFFIEnvGetStream(kDLCUDA, c.device().device_id));
  accumulate<<<1, n, 0, stream>>>(static_cast<int*>(a.data_ptr()), static_cast<int*>(b.data_ptr()),
                                  static_cast<int*>(c.data_ptr()), n);
}

TVM_FFI_DLL_EXPORT_TYPED_FUNC(accumulate, launch);
