#include <optional>
#include <random>

#include "standard/functions.hpp"

#include "device/waits.hpp"
#include "memory/device_copies.hpp"
#include "memory/host_copies.hpp"
#include "standard/axis_reductions.hpp"
#include "standard/axis_topk.hpp"
#include "standard/conversion.hpp"
#include "standard/host_number.hpp"
#include "standard/libraries.hpp"
#include "standard/operation.hpp"
#include "support/required.hpp"
#include "support/text.hpp"
#include "values/encoder.hpp"
#include "values/filling.hpp"
#include "values/scalar.hpp"

namespace kp {
namespace {

constexpr const char* elementwise = "elementwise.cu";
constexpr const char* reductions = "reductions.cu";
constexpr const char* sorting = "sorting.cu";

int64_t length_of(const SharedBuffer& buffer) { return static_cast<int64_t>(buffer->length()); }
size_t groups_in(const SharedBuffer& buffer) { return (buffer->size + 15) / 16; }

kp_value only_element(const SharedBuffer& buffer) {
  const waits::Limit limit(waits::unlimited);
  std::array<std::byte, sizeof(uint64_t)> bytes{};
  read_buffer(buffer, buffer->type(), {bytes.data(), buffer->size});
  return load_scalar(buffer->type(), bytes.data());
}

/// A host function of x, a result, perhaps a flag, the length, scratch memory and the stream.
class Algorithm {
 public:
  Algorithm(Operation& operation, const char* file, const std::string& name, SharedBuffer x)
      : operation_(operation),
        x_(std::move(x)),
        room_(operation.find(file, x_->type(), name + "_room")),
        function_(operation.find(file, x_->type(), name)) {
    operation.refuse_recording();
  }

  using Choice = std::optional<bool>;

  std::shared_ptr<Buffer> run(const Type& type, int64_t length, Choice choice = {}) {
    auto out = operation_.allocate(type, {&length, 1});
    if (length > 0) call(out, choice, make_scratch());
    return out;
  }

  kp_value reduce(const Type& type, Choice choice = {}) {
    operation_.wait();
    const SharedBuffer scratch = make_scratch();
    HostNumber number(operation_.stream(), type);
    call(number.buffer(), choice, scratch);
    return number.read();
  }

 private:
  SharedBuffer make_scratch() {
    const kp_value room = room_for(count_value(x_->length()));
    return operation_.allocate(type_of_dtype(KP_UINT8), {&room.as.integer, 1});
  }

  void call(const SharedBuffer& out, Choice choice, const SharedBuffer& scratch) {
    PerArgument<kp_value> arguments{operation_.pass(x_), operation_.pass(out)};
    if (choice) arguments.push_back(flag_value(*choice));
    arguments.insert(arguments.end(), {count_value(x_->length()),
                                       operation_.pass(scratch),
                                       count_value(scratch->size),
                                       {KP_VALUE_NULL}});
    operation_.call(function_, {arguments.data(), arguments.size()});
  }

  /// A loop asks the same each time, and the answer costs a share of a quick sum.
  kp_value room_for(const kp_value& count) {
    thread_local std::tuple<const KernelHandle*, uint64_t, const Device*> asked;
    thread_local kp_value room;
    if (const decltype(asked) now(&room_, count.as.bits, &x_->device()); now != asked) {
      room = operation_.call(room_, {&count, 1});
      asked = now;
    }
    return room;
  }

  Operation& operation_;
  SharedBuffer x_;
  KernelHandle& room_;
  KernelHandle& function_;
};

kp_value sum(Operation& operation) {
  const auto x = operation.numbers(0, "x");
  if (operation.has(1)) return sum_along(operation, x, Axis(operation, *x, operation.argument(1)));
  return Algorithm(operation, reductions, "sum", x).reduce(total_of(x->type()));
}

template <Extreme Which>
kp_value extreme(Operation& operation) {
  const auto x = operation.numbers(0, "x");
  if (operation.has(1))
    return extremes_along(operation, x, Axis(operation, *x, operation.argument(1)), Which);
  if (x->size == 0) operation.refuse("x is empty");
  return Algorithm(operation, reductions, "extreme", x)
      .reduce(x->type(), Which == Extreme::greatest);
}

template <Extreme Which>
kp_value index_of_extreme(Operation& operation) {
  const auto x = operation.numbers(0, "x");
  if (operation.has(1))
    return indices_along(operation, x, Axis(operation, *x, operation.argument(1)), Which);
  if (x->size == 0) operation.refuse("x is empty");
  return flat_index(operation, x, Which);
}

kp_value scan(Operation& operation) {
  const auto x = operation.line(0, "x");
  return new_handle(Algorithm(operation, reductions, "scan", x).run(x->type(), length_of(x)));
}

kp_value sort(Operation& operation) {
  const auto x = operation.line(0, "x");
  return new_handle(Algorithm(operation, sorting, "sort", x).run(x->type(), length_of(x)));
}

kp_value argsort(Operation& operation) {
  const auto x = operation.line(0, "x");
  return new_handle(Algorithm(operation, sorting, "argsort", x)
                        .run(type_of_dtype(KP_INT64), length_of(x), false));
}

/// The rows, and a number that is one more than the position of a wrong index, or 0.
std::pair<std::shared_ptr<Buffer>, SharedBuffer> gather(Operation& operation, KernelHandle& kernel,
                                                        const SharedBuffer& x,
                                                        const SharedBuffer& indices) {
  std::vector<int64_t> shape = indices->shape();
  shape.insert(shape.end(), x->shape().begin() + 1, x->shape().end());
  const auto out = operation.allocate(x->type(), shape);
  const auto wrong = operation.allocate(type_of_dtype(KP_UINT64), std::array{int64_t{1}});
  const waits::Limit limit(waits::unlimited);
  zero_buffer(wrong, operation.stream());
  const size_t row = size_in_bytes(x->type(), Shape(x->shape()).subspan(1));
  const size_t spread = row | reinterpret_cast<uintptr_t>(x->address);
  const size_t word = spread % 16 == 0 ? 16 : spread % 4 == 0 ? 4 : 1;
  operation.launch(kernel, out->size / word,
                   {operation.pass(x), count_value(static_cast<size_t>(x->shape()[0])),
                    operation.pass(indices), operation.pass(out), count_value(out->size / word),
                    count_value(row / word), count_value(word), operation.pass(wrong)});
  out->storage->refer(out->address, out->size, x->storage->referenced());
  return {out, wrong};
}

kp_value take(Operation& operation) {
  const auto x = operation.buffer(0, "x");
  const auto indices = operation.numbers(1, "indices");
  if (x->shape().empty()) operation.refuse("x has no axes");
  if (indices->type().is_real())
    operation.refuse("indices needs integers, got " + indices->type().name);
  KernelHandle& kernel = operation.find(elementwise, indices->type(), "take");
  operation.wait();
  const auto [out, wrong] = gather(operation, kernel, x, indices);
  const uint64_t after = only_element(wrong).as.bits;
  if (after == 0) return new_handle(out);
  const Type& type = indices->type();
  const kp_value index = only_element(indices->view((after - 1) * type.size, type, {}));
  operation.refuse(fmt::format("the index at position {} is {}, and x has {}", after - 1,
                               describe_value(index),
                               counted(static_cast<size_t>(x->shape()[0]), "row")));
}

kp_value topk(Operation& operation) {
  const auto x = operation.numbers(0, "x");
  const auto k = operation.scalar<int64_t>(KP_INT64, operation.argument(1), "k");
  if (operation.has(2))
    return topk_along(operation, x, Axis(operation, *x, operation.argument(2)), k);
  if (const size_t rank = x->shape().size(); rank != 1)
    operation.refuse(fmt::format("x needs one axis, got {}. Give an axis, or reshape it.", rank));
  if (k < 0 || k > length_of(x))
    operation.refuse(fmt::format("k is {}, and x has {}", k, counted(x->length(), "element")));
  const Type& place = type_of_dtype(KP_INT64);
  Algorithm algorithm(operation, sorting, "argsort", x);
  KernelHandle& kernel = operation.find(elementwise, place, "take");
  const auto indices = operation.allocate(place, {&k, 1});
  const auto first = algorithm.run(place, length_of(x), true)->view(0, place, {&k, 1});
  const auto values = gather(operation, kernel, x, first).first;
  const waits::Limit limit(waits::unlimited);
  copy_buffer(indices, first);
  return new_handles(values, indices);
}

kp_value axpy(Operation& operation) {
  const auto y = operation.numbers(2, "y");
  const auto x = operation.numbers(1, "x");
  operation.scalar<uint64_t>(y->type().dtype, operation.argument(0), "a");
  if (&x->type() != &y->type() || x->shape() != y->shape())
    operation.refuse("x and y need one dtype and one shape");
  if (x->overlaps(*y) && x->address != y->address) operation.refuse("x and y overlap in part");
  const kp_value a{operation.argument(0).tag, 0, operation.argument(0).as};
  operation.launch(operation.find(elementwise, y->type(), "axpy"), groups_in(y),
                   {a, operation.pass(x), operation.pass(y), count_value(y->length())});
  return {};
}

kp_value fill(Operation& operation) {
  const waits::Limit limit(waits::unlimited);
  fill_buffer(operation.buffer(0, "x"), operation.argument(1));
  return {};
}

template <bool Normal>
kp_value draw(Operation& operation) {
  const kp_value& given = operation.argument(0);
  std::vector<int64_t> shape;
  for (const kp_value& size : given.tag == KP_VALUE_LIST
                                  ? required(given.as.items, given.count, "n")
                                  : std::span(&given, 1))
    shape.push_back(operation.scalar<int64_t>(KP_INT64, size, "n"));
  const Type& type = operation.dtype(1);
  operation.require_numbers(type, "dtype");
  if (Normal && !type.is_real()) operation.refuse("dtype needs floats, got " + type.name);
  const auto any_seed = [] {
    std::random_device device;
    return std::uniform_int_distribution<uint64_t>()(device);
  };
  const uint64_t seed = operation.argument(2).tag == KP_VALUE_NULL
                            ? any_seed()
                            : operation.scalar<uint64_t>(KP_UINT64, operation.argument(2), "seed");
  KernelHandle& kernel = operation.find("random.cu", type, Normal ? "normal" : "uniform");
  operation.refuse_recording();
  const auto out = operation.allocate(type, shape);
  operation.launch(kernel, groups_in(out),
                   {operation.pass(out), count_value(out->length()), count_value(seed)});
  return new_handle(out);
}

kp_value preload(Operation& operation) {
  if (operation.has(0)) {
    operation.require_numbers(operation.dtype(0), "dtype");
    preload_standard(*standard_element_of(operation.dtype(0)));
  } else {
    std::ranges::for_each(standard_elements, preload_standard);
  }
  return {};
}

struct Function {
  std::string_view name;
  std::string_view parameters;  ///< as Operation takes them
  kp_value (*run)(Operation&);
};
constexpr std::array functions{
    Function{"sum", "ra", sum},
    Function{"min", "ra", extreme<Extreme::least>},
    Function{"max", "ra", extreme<Extreme::greatest>},
    Function{"argmin", "ra", index_of_extreme<Extreme::least>},
    Function{"argmax", "ra", index_of_extreme<Extreme::greatest>},
    Function{"astype", "rv", astype},
    Function{"scan", "r", scan},
    Function{"sort", "r", sort},
    Function{"argsort", "r", argsort},
    Function{"topk", "rva", topk},
    Function{"take", "ri", take},
    Function{"axpy", "vrw", axpy},
    Function{"fill", "wv", fill},
    Function{"uniform", "vvv", draw<false>},
    Function{"normal", "vvv", draw<true>},
    Function{"preload", "v", preload},
};

}  // namespace

void call_standard(const char* name, std::span<const kp_value> arguments, uint32_t flags,
                   kp_value& result) {
  const auto* found = std::ranges::find(functions, name, &Function::name);
  if (found == functions.end())
    fail(KP_NOT_FOUND_ERROR, "there is no standard kernel named {}", name);
  Operation operation(name, arguments, flags == KP_BUFFER_MAY_COLLECT);
  if ((flags & ~uint32_t{KP_BUFFER_MAY_COLLECT}) != 0) operation.refuse("unknown flags");
  operation.take_arguments(found->parameters);
  result = found->run(operation);
  operation.write_back();
}

}  // namespace kp
