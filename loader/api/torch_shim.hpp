#pragma once

#include <array>

#include "model/type.hpp"
#include "support/error.hpp"

namespace kp {

/// The functions of PyTorch's stable C shim that an operator needs. Each returns 0 for success.
struct TorchShim {
  using Tensor = void*;
  template <class T>
  using Getter = int32_t (*)(Tensor, T*);

  explicit TorchShim(void* (*find)(const char*)) {
    const auto take = [find]<class F>(F& function, const std::string& name) {
      function = reinterpret_cast<F>(find(("aoti_torch_" + name).c_str()));
      if (!function) fail(KP_NOT_FOUND_ERROR, "this PyTorch has no aoti_torch_{}", name);
    };
    take(data, "get_data_ptr");
    take(rank, "get_dim");
    take(sizes, "get_sizes");
    take(strides, "get_strides");
    take(dtype, "get_dtype");
    take(device_type, "get_device_type");
    take(device_index, "get_device_index");
    take(empty, "empty_strided");
    take(zero, "zero_");
    take(copy, "copy_");
    take(release, "delete_tensor_object");
    for (kp_dtype own = KP_BOOL; own <= last_built_in; ++own) {
      int32_t (*code)() = nullptr;
      take(code, "dtype_" + type_of_dtype(own).name);
      dtypes.at(own) = code();
    }
    stream = reinterpret_cast<decltype(stream)>(find("aoti_torch_get_current_cuda_stream"));
  }

  static constexpr int32_t on_cpu = 0;
  static constexpr int32_t on_cuda = 1;

  Getter<void*> data{};
  Getter<int64_t> rank{};
  Getter<int64_t*> sizes{};
  Getter<int64_t*> strides{};
  Getter<int32_t> dtype{};
  Getter<int32_t> device_type{};
  Getter<int32_t> device_index{};
  int32_t (*empty)(int64_t rank, const int64_t* sizes, const int64_t* strides, int32_t dtype,
                   int32_t device_type, int32_t device_index, Tensor* made){};
  int32_t (*zero)(Tensor){};
  int32_t (*copy)(Tensor to, Tensor from, int32_t non_blocking){};
  int32_t (*release)(Tensor){};
  int32_t (*stream)(int32_t gpu, void** native){};    ///< null in a build with no CUDA
  std::array<int32_t, last_built_in + 1> dtypes{-1};  ///< PyTorch's code for each kp_dtype
};

}  // namespace kp
