#include <kernport/kernport_operators.h>

#include <list>

#include "api/borrowed_launch.hpp"
#include "api/torch_shim.hpp"
#include "launch/launching.hpp"

using namespace kp;

namespace {

template <class T>
using Few = boost::container::small_vector<T, 16>;
using Key = boost::container::small_vector<int64_t, 48>;

bool is_tensor_kind(char kind) { return kind != 'i' && kind != 'f' && kind != 'b'; }

/// A tensor of PyTorch's, as the loader takes it.
struct TorchTensor {
  dlpack::Tensor layout{};
  kp_dtype dtype = KP_BYTES;
  kp_tensor borrowed{};
};

class TorchOperator {
 public:
  explicit TorchOperator(const kp_torch_operator& given)
      : shim(required(given.find, "find")),
        kinds(required(given.kinds, "kinds")),
        inputs(std::min(kinds.find_first_of("ez"), kinds.size())),
        plan_(required(given.plan, "plan")) {
    for (const uint64_t place : required(given.order, given.count, "order")) order.push_back(place);
    if (kinds.find_first_of("ts") >= inputs || kinds.find_first_not_of("tsifb") < inputs ||
        kinds.find_first_not_of("ez", inputs) != std::string::npos || order.empty() ||
        std::ranges::max(order) >= kinds.size())
      fail(KP_ARGUMENT_ERROR, "the operator's kinds or order make no sense");
  }

  /// As kp_torch_operator's `plan` answers.
  Key answer_for(const Key& key) {
    {
      const std::scoped_lock guard(lock_);
      const auto found = std::ranges::find(plans_, key, &Plan::first);
      if (found != plans_.end()) {
        plans_.splice(plans_.begin(), plans_, found);
        return found->second;
      }
    }
    const int64_t* start = nullptr;
    if (const char* message = plan_(key.data(), &start)) fail(KP_ARGUMENT_ERROR, "{}", message);
    const int64_t* end = required(start, "a plan") + 1;
    for (size_t result = inputs; result < kinds.size(); ++result) end += 2 + end[1];
    const std::scoped_lock guard(lock_);
    if (plans_.size() == most_plans) plans_.pop_back();
    Plan& added = plans_.emplace_front();
    added.first = key;
    added.second.assign(start, end);
    return added.second;
  }

  TorchShim shim;
  std::string kinds;
  size_t inputs;
  std::vector<size_t> order;

 private:
  using Plan = std::pair<Key, Key>;
  static constexpr size_t most_plans = 256;

  decltype(kp_torch_operator::plan) plan_;
  SpinLock lock_;
  std::list<Plan> plans_;  ///< the latest first
};

/// One call, which owns the tensors on its stack.
class TorchCall : boost::noncopyable {
 public:
  TorchCall(TorchOperator& own, const uint64_t* stack)
      : own_(own), shim_(own.shim), slots_(stack, stack + own.inputs), tensors_(own.kinds.size()) {}
  ~TorchCall() {
    for (size_t place = 0; place < slots_.size(); ++place) {
      if (is_tensor_kind(own_.kinds[place])) shim_.release(tensor_at(place));
    }
  }

  void run(uint64_t* stack) {
    Key key;
    for (size_t place = 0; place < own_.inputs; ++place) read_input(place, key);
    const Key answer = own_.answer_for(key);
    for (const int64_t* next = answer.data() + 1; slots_.size() < own_.kinds.size();
         next += 2 + next[1]) {
      const auto dtype = static_cast<kp_dtype>(next[0]);
      slots_.push_back(allocate(dtype, {next + 2, static_cast<size_t>(next[1])}));
      const size_t place = slots_.size() - 1;
      if (own_.kinds[place] == 'z') require(shim_.zero(tensor_at(place)));
      describe(place, dtype);
    }
    launch(static_cast<kp_kernel>(answer[0]));
    std::copy(slots_.begin() + static_cast<ptrdiff_t>(own_.inputs), slots_.end(), stack);
    slots_.resize(own_.inputs);
  }

 private:
  static void require(int32_t status) {
    if (status != 0) fail(KP_DEVICE_ERROR, "PyTorch could not allocate, read or copy a tensor");
  }
  [[nodiscard]] TorchShim::Tensor tensor_at(size_t place) const {
    return std::bit_cast<TorchShim::Tensor>(slots_[place]);
  }
  template <class T>
  T get(TorchShim::Getter<T> getter, size_t place) const {
    T value{};
    require(getter(tensor_at(place), &value));
    return value;
  }

  void read_input(size_t place, Key& key) {
    const char kind = own_.kinds[place];
    if (kind == 'i') key.push_back(static_cast<int64_t>(slots_[place]));
    if (!is_tensor_kind(kind)) return;
    const bool is_on_cpu = get(shim_.device_type, place) == TorchShim::on_cpu;
    const int32_t gpu = is_on_cpu ? -1 : get(shim_.device_index, place);
    if (std::exchange(has_device_, true) && gpu != gpu_)
      fail(KP_ARGUMENT_ERROR, "an operator's tensors must all be on one device");
    gpu_ = gpu;
    const auto* code = std::ranges::find(shim_.dtypes, get(shim_.dtype, place));
    if (code == shim_.dtypes.end())
      fail(KP_ARGUMENT_ERROR, "Kernport has no dtype for the tensor at argument {}", place + 1);
    const auto dtype = static_cast<kp_dtype>(code - shim_.dtypes.begin());
    const dlpack::Tensor& layout = describe(place, dtype);
    const Shape shape(layout.shape, static_cast<size_t>(layout.rank));
    key.insert(key.end(), {dtype, layout.rank});
    key.insert(key.end(), shape.begin(), shape.end());
    if (kind == 's' || is_row_major(shape, layout.strides, 1)) return;
    TorchShim::Tensor view = tensor_at(place);
    slots_[place] = allocate(dtype, shape);
    const int32_t status = shim_.copy(tensor_at(place), view, 0);
    shim_.release(view);
    require(status);
    describe(place, dtype);
  }

  const dlpack::Tensor& describe(size_t place, kp_dtype dtype) {
    const Type& type = type_of_dtype(dtype);
    TorchTensor& own = tensors_[place];
    own.dtype = dtype;
    own.layout = {
        static_cast<std::byte*>(get(shim_.data, place)),
        dlpack::on_cuda,
        gpu_,
        static_cast<int32_t>(get(shim_.rank, place)),
        static_cast<uint8_t>(std::ranges::find(dlpack::kinds, type.kind) - dlpack::kinds.begin()),
        static_cast<uint8_t>(8 * type.size),
        1,
        get(shim_.sizes, place),
        get(shim_.strides, place)};
    own.borrowed = {&own.layout};
    return own.layout;
  }

  [[nodiscard]] uint64_t allocate(kp_dtype dtype, Shape shape) const {
    const size_t size = size_in_bytes(type_of_dtype(dtype), shape);
    Few<int64_t> strides(shape.size(), 1);
    for (size_t axis = shape.size(); axis-- > 1;)
      strides[axis - 1] = strides[axis] * std::max<int64_t>(shape[axis], 1);
    TorchShim::Tensor made = nullptr;
    if (shim_.empty(std::ssize(shape), shape.data(), strides.data(), shim_.dtypes.at(dtype),
                    gpu_ < 0 ? TorchShim::on_cpu : TorchShim::on_cuda, gpu_, &made) != 0) {
      fail(KP_OUT_OF_MEMORY_ERROR, "out of memory: PyTorch could not allocate {} bytes", size);
    }
    return std::bit_cast<uint64_t>(made);
  }

  kp_value value_at(size_t place) {
    switch (own_.kinds[place]) {
      case 'i': return {KP_VALUE_INTEGER, 0, {.bits = slots_[place]}};
      case 'f': return {KP_VALUE_REAL, 0, {.bits = slots_[place]}};
      case 'b': return {KP_VALUE_BOOL, 0, {.bits = slots_[place] & 1U}};
      default: return {KP_VALUE_TENSOR, 0, {.tensor = &tensors_[place].borrowed}};
    }
  }

  void launch(kp_kernel kernel) {
    void* native = nullptr;
    if (gpu_ >= 0) {
      require(shim_.stream ? shim_.stream(gpu_, &native) : 1);
      Few<kp_value> values;
      for (const size_t place : own_.order) values.push_back(value_at(place));
      const kp_launch_options options{sizeof options};
      const kp_status status =
          kp_kernel_launch_tensors(kernel, &options, values.data(), values.size(), native);
      if (status != KP_ARGUMENT_ERROR) return require_ok(status);
    }
    launch_with_buffers(kernel, native);
  }

  /// For all that kp_kernel_launch_tensors refuses.
  [[gnu::noinline]] void launch_with_buffers(kp_kernel kernel, void* native) {
    BorrowedLaunch borrowed(gpu_, native);
    for (const size_t place : own_.order) {
      if (!is_tensor_kind(own_.kinds[place])) {
        borrowed.add_number(value_at(place));
        continue;
      }
      const dlpack::Tensor& layout = tensors_[place].layout;
      std::vector<int64_t> strides(layout.strides, layout.strides + layout.rank);
      for (int64_t& stride : strides) stride *= layout.bits / 8;
      borrowed.add_array({.address = layout.data,
                          .shape = layout.shape,
                          .strides = strides.data(),
                          .rank = strides.size(),
                          .dtype = tensors_[place].dtype,
                          .flags = KP_BUFFER_STRIDED},
                         nullptr);
    }
    borrowed.launch(kernel);
  }

  TorchOperator& own_;
  const TorchShim& shim_;
  Few<uint64_t> slots_;  ///< the inputs, and the results so far
  Few<TorchTensor> tensors_;
  bool has_device_ = false;
  int32_t gpu_ = -1;
};

/// PyTorch's boxed kernels have no state, so each operator has a function of its own.
constexpr size_t most_operators = 256;
std::array<std::atomic<TorchOperator*>, most_operators> torch_operators;

[[gnu::hot, gnu::noinline]] void run_operator(size_t index, uint64_t* stack) {
  TorchCall(*torch_operators[index], stack).run(stack);
}

template <size_t... Index>
constexpr auto boxed_kernels(std::index_sequence<Index...> /*all*/) {
  return std::array{+[](uint64_t* stack, uint64_t, uint64_t) { run_operator(Index, stack); }...};
}

}  // namespace

kp_status kp_torch_kernel_create(const kp_torch_operator* definition, void** boxed) {
  return guarded([&] {
    required(boxed, "boxed");
    auto made = std::make_unique<TorchOperator>(
        read_struct<kp_torch_operator>(definition, "kp_torch_operator"));
    static std::atomic<size_t> count{0};
    static constexpr auto kernels = boxed_kernels(std::make_index_sequence<most_operators>());
    const size_t index = count++;
    if (index >= most_operators)
      fail(KP_OUT_OF_MEMORY_ERROR, "there are {} boxed kernels already", most_operators);
    torch_operators[index] = made.release();
    *boxed = reinterpret_cast<void*>(kernels[index]);
  });
}
