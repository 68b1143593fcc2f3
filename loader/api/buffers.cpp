#include "api/boundary.hpp"
#include "api/describe.hpp"
#include "device/current.hpp"
#include "library/variables.hpp"
#include "memory/device_copies.hpp"
#include "memory/host_copies.hpp"
#include "memory/texture.hpp"
#include "values/filling.hpp"

using namespace kp;

namespace {

const Type& host_type(const Buffer& buffer, kp_dtype dtype) {
  return dtype == KP_BYTES ? buffer.type() : type_of_dtype(dtype);
}

MemoryKind kind_for(uint32_t flags) {
  switch (flags & ~uint32_t{KP_BUFFER_ZEROED | KP_BUFFER_MAY_COLLECT}) {
    case 0: return MemoryKind::device;
    case KP_BUFFER_PINNED: return MemoryKind::pinned;
    case KP_BUFFER_MANAGED: return MemoryKind::managed;
    default: fail(KP_ARGUMENT_ERROR, "a new buffer cannot have the flags {:#x}", flags);
  }
}

}  // namespace

kp_status kp_dtype_find(const char* name, kp_dtype* dtype) {
  return guarded([&] { *required(dtype, "dtype") = type_named(required(name, "name")).dtype; });
}

kp_status kp_dtype_describe(kp_dtype dtype, const char** json) {
  return guarded([&] { return_text(json, describe(type_of_dtype(dtype))); });
}

kp_status kp_dtype_cpp_name(kp_dtype dtype, const char** name) {
  return guarded([&] { return_text(name, cpp_name(type_of_dtype(dtype))); });
}

kp_status kp_dtype_define(const char* json, kp_dtype* dtype) {
  return guarded([&] { *required(dtype, "dtype") = described_type(required(json, "json")).dtype; });
}

kp_status kp_buffer_create(kp_dtype dtype, const int64_t* shape, uint64_t rank, uint32_t flags,
                           kp_buffer* buffer) {
  return waiting([&] {
    required(buffer, "buffer");
    const MemoryKind kind = kind_for(flags);
    const auto stream = current_stream();
    const auto made =
        allocate_for_host(*stream, type_of_dtype(dtype), required(shape, rank, "shape"), kind,
                          (flags & KP_BUFFER_MAY_COLLECT) != 0);
    if ((flags & KP_BUFFER_ZEROED) != 0) zero_buffer(made, *stream);
    *buffer = handles::add(made);
  });
}

kp_status kp_buffer_create_from(const kp_host_array* array, kp_dtype dtype, uint32_t flags,
                                kp_buffer* buffer) {
  return settling([&] {
    required(buffer, "buffer");
    const HostArray source(array);
    const Type* type = dtype != KP_BYTES ? &type_of_dtype(dtype) : source.type();
    if (dtype == KP_BYTES && (source.is_untyped() || type->dtype > last_built_in))
      fail(KP_ARGUMENT_ERROR, "the data has no dtype of its own. Give one, such as float32.");
    const MemoryKind kind = kind_for(flags);
    const auto made = allocate_for_host(*current_stream(), *type, shape_for(source, *type), kind,
                                        (flags & KP_BUFFER_MAY_COLLECT) != 0);
    fill_from(made, source);
    *buffer = handles::add(made);
  });
}

kp_status kp_buffer_view(kp_buffer buffer, uint64_t offset, kp_dtype dtype, const int64_t* shape,
                         uint64_t rank, kp_buffer* view) {
  return guarded([&] {
    required(view, "view");
    const auto whole = handles::get<Buffer>(buffer);
    *view = add_variable_handle(
        whole->view(offset, type_of_dtype(dtype), required(shape, rank, "shape")));
  });
}

kp_status kp_buffer_reshape(kp_buffer buffer, const int64_t* shape, uint64_t rank,
                            kp_buffer* view) {
  return guarded([&] {
    required(view, "view");
    *view =
        add_variable_handle(handles::get<Buffer>(buffer)->reshaped(required(shape, rank, "shape")));
  });
}

kp_status kp_buffer_retype(kp_buffer buffer, kp_dtype dtype, kp_buffer* view) {
  return guarded([&] {
    required(view, "view");
    *view = add_variable_handle(handles::get<Buffer>(buffer)->retyped(type_of_dtype(dtype)));
  });
}

kp_status kp_buffer_check_shape(kp_buffer data, uint64_t destination) {
  return guarded([&] {
    const auto from = handles::get<Buffer>(data);
    if (handles::is_kind(destination, HandleKind::texture)) {
      require_shape("texture", handles::get<Texture>(destination)->shape(), from->shape());
    } else {
      require_shape("buffer", handles::get<Buffer>(destination)->shape(), from->shape());
    }
  });
}

kp_status kp_buffer_check_stream(kp_buffer buffer, kp_stream stream) {
  return guarded([&] {
    const Device& own = handles::get<Buffer>(buffer)->device();
    if (const Device& other = handles::get<Stream>(stream)->device(); &other != &own)
      fail(KP_ARGUMENT_ERROR, "the buffer is on {}, and the stream on {}", own.id(), other.id());
  });
}

kp_status kp_buffer_release(kp_buffer buffer) { return release_handle(HandleKind::buffer, buffer); }

kp_status kp_buffer_write(kp_buffer buffer, kp_dtype dtype, const void* data, uint64_t size) {
  return settling([&] {
    const auto to = handles::get<Buffer>(buffer);
    fill_from(to, host_type(*to, dtype),
              required(static_cast<const std::byte*>(data), size, "data"));
  });
}

kp_status kp_buffer_write_values(kp_buffer buffer, const kp_value* values, uint64_t count) {
  return settling(
      [&] { fill_from(handles::get<Buffer>(buffer), required(values, count, "values")); });
}

kp_status kp_buffer_write_array(kp_buffer buffer, const kp_host_array* array) {
  return settling([&] {
    const auto to = handles::get<Buffer>(buffer);
    fill_from(to, HostArray(array));
  });
}

kp_status kp_buffer_read(kp_buffer buffer, kp_dtype dtype, void* data, uint64_t size) {
  return settling([&] {
    const auto from = handles::get<Buffer>(buffer);
    read_buffer(from, host_type(*from, dtype),
                required(static_cast<std::byte*>(data), size, "data"));
  });
}

kp_status kp_buffer_read_values(kp_buffer buffer, kp_value* list) {
  return waiting([&] {
    const auto from = handles::get<Buffer>(buffer);
    std::vector<std::byte> bytes(from->size);
    read_buffer(from, from->type(), bytes);
    *required(list, "list") = keep_decoder(std::move(bytes)).elements(from->type());
  });
}

kp_status kp_buffer_fill(kp_buffer buffer, const kp_value* value) {
  return waiting([&] { fill_buffer(handles::get<Buffer>(buffer), *required(value, "value")); });
}

kp_status kp_buffer_copy(kp_buffer destination, kp_buffer source) {
  return waiting(
      [&] { copy_buffer(handles::get<Buffer>(destination), handles::get<Buffer>(source)); });
}

kp_status kp_buffer_copy_box(kp_buffer destination, const int64_t* to, kp_buffer source,
                             const int64_t* from, const int64_t* shape, uint64_t rank) {
  return waiting([&] {
    copy_box(handles::get<Buffer>(destination), required(to, rank, "to"),
             handles::get<Buffer>(source), required(from, rank, "from"),
             required(shape, rank, "shape"));
  });
}

kp_status kp_buffer_synchronize(kp_buffer buffer) {
  return settling([&] { follow_buffer(handles::get<Buffer>(buffer), nullptr); });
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

kp_status kp_buffer_place(kp_buffer buffer, kp_device* device, uint32_t* flags) {
  return guarded([&] {
    const auto found = handles::get<Buffer>(buffer);
    const MemoryKind kind = found->storage->kind();
    required(flags, "flags");
    *required(device, "device") = found->device().handle();
    *flags = 0;
    if (kind == MemoryKind::pinned) *flags |= KP_BUFFER_PINNED;
    if (kind == MemoryKind::managed) *flags |= KP_BUFFER_MANAGED;
    if (found->is_read_only()) *flags |= KP_BUFFER_READ_ONLY;
  });
}

kp_status kp_buffer_address(kp_buffer buffer, void** address) {
  return guarded([&] {
    const auto found = handles::get<Buffer>(buffer);
    *required(address, "address") = found->address;
    if (found->storage->kind() != MemoryKind::pinned) found->storage->expose();
  });
}
