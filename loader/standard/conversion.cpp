#include "standard/conversion.hpp"

#include <fmt/format.h>

#include "device/waits.hpp"
#include "memory/device_copies.hpp"

namespace kp {
namespace {

/// The threads of a block of kernels/std/conversions.cu, and the elements that they convert.
constexpr size_t converting_threads = 256;
constexpr size_t converted_by_block = 4 * converting_threads;

bool is_complex(const Type& type) { return type.kind == Kind::complex; }

const char* kernel_from(const Type& type) {
  if (type.is_real()) return "from_real";
  return type.kind == Kind::signed_integer ? "from_signed" : "from_unsigned";
}

kp_value copy_of(Operation& operation, const SharedBuffer& x) {
  operation.refuse_recording();
  const auto out = operation.allocate(x->type(), x->shape());
  const waits::Limit limit(waits::unlimited);
  copy_buffer(out, x);
  return new_handle(out);
}

}  // namespace

kp_value astype(Operation& operation) {
  const auto x = operation.buffer(0, "x");
  const Type& type = operation.dtype(1);
  for (const auto& [name, each] : {std::pair("x", &x->type()), std::pair("dtype", &type)}) {
    if (!each->is_number() && !is_complex(*each))
      operation.refuse(fmt::format("{} needs bools or numbers, got {}", name, each->name));
  }
  if (&type == &x->type()) return copy_of(operation, x);

  // Complex numbers are converted part by part.
  const bool by_parts = is_complex(x->type());
  const Type& from = by_parts ? *x->type().element : x->type();
  if (by_parts && !is_complex(type)) {
    operation.refuse(
        fmt::format("{} to {} would lose the imaginary parts. View x as {} to get both parts.",
                    x->type().name, type.name, from.name));
  }
  const Type& to = by_parts ? *type.element : type;
  if (reinterpret_cast<uintptr_t>(x->address) % from.size != 0)
    operation.refuse(fmt::format("x is not aligned to {} bytes. Copy it first.", from.size));

  KernelHandle& kernel = operation.find("conversions.cu", kernel_from(from));
  operation.refuse_recording();
  const auto out = operation.allocate(type, x->shape());
  const size_t count = x->size / from.size;
  operation.launch(kernel, divide_up(count, converted_by_block), {converting_threads, 1, 1},
                   std::array{operation.pass(x), count_value(from.dtype), operation.pass(out),
                              count_value(to.dtype), count_value(count)});
  return new_handle(out);
}

}  // namespace kp
