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
