#include "api/boundary.hpp"
#include "device/selection.hpp"

using namespace kp;

kp_status kp_device_current(kp_device* device) {
  return guarded([&] { *required(device, "device") = current_device().handle(); });
}

kp_status kp_device_kind(kp_device device, const char** kind) {
  return guarded([&] { return_text(kind, name_of(handles::get<Device>(device)->kind())); });
}

kp_status kp_device_name(kp_device device, const char** name) {
  return guarded([&] { return_text(name, handles::get<Device>(device)->identity().name); });
}

kp_status kp_device_default_stream(kp_device device, kp_stream* stream) {
  return guarded(
      [&] { *required(stream, "stream") = handles::get<Device>(device)->default_stream_handle(); });
}

kp_status kp_device_synchronize(kp_device device) {
  return guarded([&] { handles::get<Device>(device)->synchronize(); });
}

kp_status kp_stream_create(kp_stream* stream) {
  return guarded([&] {
    required(stream, "stream");
    *stream = handles::add(current_device().create_stream());
  });
}

kp_status kp_stream_release(kp_stream stream) {
  return guarded([&] {
    if (handles::get<Stream>(stream)->device().default_stream_handle() == stream) {
      fail(KP_ARGUMENT_ERROR, "a device's default stream cannot be released");
    }
    handles::release(HandleKind::stream, stream);
  });
}

kp_status kp_stream_synchronize(kp_stream stream) {
  return guarded([&] { handles::get<Stream>(stream)->synchronize(); });
}
