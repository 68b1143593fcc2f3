#include "api/boundary.hpp"
#include "api/describe.hpp"
#include "device/selection.hpp"
#include "memory/buffer.hpp"

using namespace kp;

namespace {

const Type& host_type(const Buffer& buffer, kp_dtype dtype) {
  return dtype == KP_BYTES ? buffer.type() : type_of_dtype(dtype);
}

}  // namespace

kp_status kp_dtype_find(const char* name, kp_dtype* dtype) {
  return guarded([&] { *required(dtype, "dtype") = type_named(required(name, "name")).dtype; });
}

kp_status kp_buffer_create(kp_dtype dtype, const int64_t* shape, uint64_t rank, uint32_t flags,
                           kp_buffer* buffer) {
  return guarded([&] {
    required(buffer, "buffer");
    if (flags > KP_BUFFER_ZEROED) fail(KP_ARGUMENT_ERROR, "unknown buffer flags {:#x}", flags);
    auto made = std::make_shared<Buffer>(current_device(), type_of_dtype(dtype),
                                         required(shape, rank, "shape"));
    if (flags == KP_BUFFER_ZEROED) made->zero();
    *buffer = handles::add(std::move(made));
  });
}

kp_status kp_buffer_release(kp_buffer buffer) {
  return guarded([&] { handles::release(HandleKind::buffer, buffer); });
}

kp_status kp_buffer_write(kp_buffer buffer, kp_dtype dtype, const void* data, uint64_t size) {
  return guarded([&] {
    const auto to = handles::get<Buffer>(buffer);
    to->write(host_type(*to, dtype), required(static_cast<const std::byte*>(data), size, "data"));
  });
}

kp_status kp_buffer_write_values(kp_buffer buffer, const kp_value* values, uint64_t count) {
  return guarded([&] { handles::get<Buffer>(buffer)->write(required(values, count, "values")); });
}

kp_status kp_buffer_read(kp_buffer buffer, kp_dtype dtype, void* data, uint64_t size) {
  return guarded([&] {
    const auto from = handles::get<Buffer>(buffer);
    from->read(host_type(*from, dtype), required(static_cast<std::byte*>(data), size, "data"));
  });
}

kp_status kp_buffer_read_values(kp_buffer buffer, kp_value* list) {
  return guarded([&] {
    const auto from = handles::get<Buffer>(buffer);
    std::vector<std::byte> bytes(from->size());
    from->read(from->type(), bytes);
    *required(list, "list") = keep_decoder(std::move(bytes)).elements(from->type());
  });
}

kp_status kp_buffer_layout(kp_buffer buffer, kp_dtype* dtype, const int64_t** shape,
                           uint64_t* rank) {
  return guarded([&] {
    const auto found = handles::get<Buffer>(buffer);
    required(dtype, "dtype");
    required(shape, "shape");
    *required(rank, "rank") = found->shape().size();
    *dtype = found->type().dtype;
    *shape = found->shape().data();
  });
}

kp_status kp_dtype_describe(kp_dtype dtype, const char** json) {
  return guarded([&] { return_text(json, describe(type_of_dtype(dtype))); });
}

kp_status kp_buffer_copy(kp_buffer destination, kp_buffer source) {
  return guarded([&] { handles::get<Buffer>(destination)->write(*handles::get<Buffer>(source)); });
}
