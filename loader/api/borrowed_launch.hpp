#pragma once

#include <boost/noncopyable.hpp>

#include "api/boundary.hpp"

namespace kp {

/// Fails with the thread's last error.
inline void require_ok(kp_status status) {
  if (status != KP_OK) throw Error(status, kp_last_error());
}

/// A launch on another library's stream, with that library's memory as borrowed buffers.
class BorrowedLaunch : boost::noncopyable {
 public:
  /// A negative `gpu` is the CPU, where the launch is waited for.
  BorrowedLaunch(int gpu, void* native) : is_on_gpu_(gpu >= 0) {
    require_ok(kp_device_find(is_on_gpu_ ? fmt::format("cuda:{}", gpu).c_str() : "cpu", &device_));
    require_ok(is_on_gpu_ ? kp_stream_wrap(device_, native, nullptr, &stream_)
                          : kp_device_default_stream(device_, &stream_));
  }
  ~BorrowedLaunch() {
    for (const kp_value& value : values_) {
      if (value.tag == KP_VALUE_BUFFER) kp_buffer_release(value.as.bits);
    }
    if (is_on_gpu_) kp_stream_release(stream_);
  }

  void add_number(const kp_value& value) { values_.push_back(value); }
  /// `memory` has its place, its layout and its flags. `name` may be null.
  void add_array(kp_foreign_memory memory, const char* name) {
    memory.struct_size = sizeof memory;
    memory.flags |= KP_BUFFER_BORROWED;
    memory.device = device_;
    memory.stream = is_on_gpu_ ? stream_ : 0;
    kp_buffer buffer = 0;
    require_ok(kp_buffer_adopt(&memory, &buffer));
    values_.push_back({KP_VALUE_BUFFER, 0, {.bits = buffer}, name});
  }

  void launch(kp_kernel kernel) {
    const kp_launch_options options{.struct_size = sizeof options, .stream = stream_};
    require_ok(kp_kernel_launch(kernel, &options, values_.data(), values_.size()));
    if (!is_on_gpu_) require_ok(kp_stream_synchronize(stream_));
  }

 private:
  bool is_on_gpu_;
  kp_device device_ = 0;
  kp_stream stream_ = 0;
  std::vector<kp_value> values_;
};

}  // namespace kp
