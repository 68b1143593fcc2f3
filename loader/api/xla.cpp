#include <kernport/kernport_operators.h>

#include <deque>
#include <map>

#include "api/borrowed_launch.hpp"
#include "api/xla_types.hpp"
#include "support/process.hpp"
#include "support/text.hpp"

using namespace kp;

namespace {

kp_dtype dtype_for(int32_t code) {
  const auto* found = std::ranges::find(xla::dtypes, code);
  if (found == xla::dtypes.end() || code == 0)
    fail(KP_ARGUMENT_ERROR, "Kernport has no dtype for XLA's type {}", code);
  return static_cast<kp_dtype>(found - xla::dtypes.begin());
}

class XlaCall {
 public:
  /// `gpu` and `native` are as for a BorrowedLaunch.
  XlaCall(const xla::CallFrame& frame, int gpu, void* native)
      : frame_(frame), borrowed_(gpu, native) {}

  void launch() {
    for (int64_t index = 0; index < frame_.attributes.count; ++index) read_attribute(index);
    add_buffers(frame_.arguments, inputs_, KP_BUFFER_READ_ONLY);
    add_buffers(frame_.results, outputs_, 0);
    borrowed_.launch(kernel_);
  }

 private:
  void read_attribute(int64_t index) {
    const std::string name(frame_.attributes.names[index]->view());
    const void* given = frame_.attributes.items[index];
    if (frame_.attributes.kinds[index] == xla::text_attribute) {
      (name == "inputs" ? inputs_ : outputs_) =
          split(static_cast<const xla::Text*>(given)->view(), " ");
      return;
    }
    if (frame_.attributes.kinds[index] != xla::scalar_attribute)
      fail(KP_ARGUMENT_ERROR, "the attribute {} is neither a number nor text", name);
    const auto& [code, data] = *static_cast<const xla::Scalar*>(given);
    const std::map<kp_dtype, uint32_t> tags{{KP_BOOL, KP_VALUE_BOOL},
                                            {KP_INT64, KP_VALUE_INTEGER},
                                            {KP_UINT64, KP_VALUE_UNSIGNED},
                                            {KP_FLOAT64, KP_VALUE_REAL}};
    const auto tag = tags.find(dtype_for(code));
    if (tag == tags.end()) fail(KP_ARGUMENT_ERROR, "the attribute {} needs 64 bits", name);
    kp_value value{tag->second};
    std::memcpy(&value.as, data, tag->first == KP_BOOL ? 1 : sizeof value.as);
    if (name.starts_with('_')) {
      value.name = names_.emplace_back(name.substr(1)).c_str();
      borrowed_.add_number(value);
    } else {
      kernel_ = value.as.bits;
    }
  }

  void add_buffers(const xla::Buffers& buffers, const Strings& names, uint32_t flags) {
    for (size_t index = 0; index < names.size() && std::cmp_less(index, buffers.count); ++index) {
      const xla::Buffer& own = *buffers.items[index];
      borrowed_.add_array({.address = own.data,
                           .shape = own.shape,
                           .rank = static_cast<uint64_t>(own.rank),
                           .dtype = dtype_for(own.dtype),
                           .flags = flags},
                          names[index].c_str());
    }
  }

  const xla::CallFrame& frame_;
  BorrowedLaunch borrowed_;
  kp_kernel kernel_ = 0;
  Strings inputs_;
  Strings outputs_;
  std::deque<std::string> names_;
};

void* handle_xla(void* given, bool is_on_gpu) {
  const auto& frame = *static_cast<const xla::CallFrame*>(given);
  if (frame.extension && frame.extension->kind == xla::metadata_extension) {
    frame.extension->metadata->version = {};
    frame.extension->metadata->traits = 0;
    return nullptr;
  }
  const kp_status status = guarded([&] {
    xla::Query<int32_t> gpu{.context = frame.context, .answer = -1};
    xla::Query<void*> native{.context = frame.context};
    if (is_on_gpu && (frame.api->device_ordinal(&gpu) || frame.api->stream(&native)))
      fail(KP_DEVICE_ERROR, "XLA does not tell its GPU and stream");
    XlaCall(frame, gpu.answer, native.answer).launch();
  });
  xla::NewError error{.message = kp_last_error(),
                      .code = status == KP_ARGUMENT_ERROR ? xla::invalid_argument : xla::internal};
  return status == KP_OK ? nullptr : frame.api->new_error(&error);
}

}  // namespace

void* kp_xla_cpu_handler(void* frame) { return handle_xla(frame, false); }
void* kp_xla_cuda_handler(void* frame) { return handle_xla(frame, true); }
