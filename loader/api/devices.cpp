#include "api/boundary.hpp"
#include "api/describe.hpp"
#include "device/selection.hpp"

using namespace kp;

kp_status kp_device_current(kp_device* device) {
  return guarded([&] { *required(device, "device") = current_device().handle(); });
}

kp_status kp_device_describe(kp_device device, const char** json) {
  return guarded([&] { return_text(json, describe(*handles::get<Device>(device))); });
}

kp_status kp_device_default_stream(kp_device device, kp_stream* stream) {
  return guarded(
      [&] { *required(stream, "stream") = handles::get<Device>(device)->default_stream_handle(); });
}

kp_status kp_device_synchronize(kp_device device) {
  return guarded([&] { handles::get<Device>(device)->synchronize(); });
}
