#include <deque>
#include <map>

#include "api/boundary.hpp"
#include "api/xla_types.hpp"
#include "support/text.hpp"

using namespace kp;

namespace {

void require_ok(kp_status status) {
  if (status != KP_OK) throw Error(status, kp_last_error());
}

kp_dtype dtype_for(int32_t code) {
  const auto* found = std::ranges::find(xla::dtypes, code);
  if (found == xla::dtypes.end() || code == 0)
    fail(KP_ARGUMENT_ERROR, "Kernport has no dtype for XLA's type {}", code);
  return static_cast<kp_dtype>(found - xla::dtypes.begin());
}

/// One custom call, as a launch through the C interface.
class XlaCall : boost::noncopyable {
 public:
  explicit XlaCall(const xla::CallFrame& frame) : frame_(frame) {}
  ~XlaCall() {
    for (const kp_value& value : values_) {
      if (value.tag == KP_VALUE_BUFFER) kp_buffer_release(value.as.bits);
    }
    if (is_on_gpu_) kp_stream_release(stream_);
  }

  void find_cpu() {
    require_ok(kp_device_find("cpu", &device_));
    require_ok(kp_device_default_stream(device_, &stream_));
  }

  void find_gpu() {
    xla::Query<int32_t> ordinal{.context = frame_.context};
    xla::Query<void*> native{.context = frame_.context};
    if (frame_.api->device_ordinal(&ordinal) || frame_.api->stream(&native))
      fail(KP_DEVICE_ERROR, "XLA does not tell its GPU and stream");
    require_ok(kp_device_find(fmt::format("cuda:{}", ordinal.answer).c_str(), &device_));
    require_ok(kp_stream_wrap(device_, native.answer, nullptr, &stream_));
    is_on_gpu_ = true;
  }

  void launch() {
    for (int64_t index = 0; index < frame_.attributes.count; ++index) read_attribute(index);
    add_buffers(frame_.arguments, inputs_, KP_BUFFER_READ_ONLY);
    add_buffers(frame_.results, outputs_, 0);
    const kp_launch_options options{.struct_size = sizeof options, .stream = stream_};
    require_ok(kp_kernel_launch(kernel_, &options, values_.data(), values_.size()));
    if (!is_on_gpu_) require_ok(kp_stream_synchronize(stream_));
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
      values_.push_back(value);
    } else {
      kernel_ = value.as.bits;
    }
  }

  void add_buffers(const xla::Buffers& buffers, const Strings& names, uint32_t flags) {
    for (size_t index = 0; index < names.size() && std::cmp_less(index, buffers.count); ++index) {
      const xla::Buffer& own = *buffers.items[index];
      const kp_foreign_memory memory{.struct_size = sizeof memory,
                                     .address = own.data,
                                     .shape = own.shape,
                                     .rank = static_cast<uint64_t>(own.rank),
                                     .dtype = dtype_for(own.dtype),
                                     .flags = flags | KP_BUFFER_BORROWED,
                                     .device = device_,
                                     .stream = is_on_gpu_ ? stream_ : 0};
      kp_buffer buffer = 0;
      require_ok(kp_buffer_adopt(&memory, &buffer));
      values_.push_back({KP_VALUE_BUFFER, 0, {.bits = buffer}, names[index].c_str()});
    }
  }

  const xla::CallFrame& frame_;
  bool is_on_gpu_ = false;
  kp_device device_ = 0;
  kp_stream stream_ = 0;
  kp_kernel kernel_ = 0;
  Strings inputs_;
  Strings outputs_;
  std::deque<std::string> names_;
  std::vector<kp_value> values_;
};

void* handle_xla(void* given, void (XlaCall::*find_device)()) {
  const auto& frame = *static_cast<const xla::CallFrame*>(given);
  if (frame.extension && frame.extension->kind == xla::metadata_extension) {
    frame.extension->metadata->version = {};
    frame.extension->metadata->traits = 0;
    return nullptr;
  }
  const kp_status status = guarded([&] {
    XlaCall call(frame);
    (call.*find_device)();
    call.launch();
  });
  xla::NewError error{.message = kp_last_error(),
                      .code = status == KP_ARGUMENT_ERROR ? xla::invalid_argument : xla::internal};
  return status == KP_OK ? nullptr : frame.api->new_error(&error);
}

}  // namespace

void* kp_xla_cpu_handler(void* frame) { return handle_xla(frame, &XlaCall::find_cpu); }
void* kp_xla_cuda_handler(void* frame) { return handle_xla(frame, &XlaCall::find_gpu); }
