#include <nlohmann/json.hpp>

#include "api/boundary.hpp"
#include "api/describe.hpp"
#include "backends/cpu/runtime/runtime.hpp"
#include "device/current.hpp"
#include "device/selection.hpp"

using namespace kp;

kp_status kp_device_current(kp_device* device) {
  return guarded([&] { *required(device, "device") = current_device().handle(); });
}

kp_status kp_device_count(uint64_t* count) {
  return guarded([&] { *required(count, "count") = list_devices().size(); });
}

kp_status kp_device_at(uint64_t index, kp_device* device) {
  return guarded([&] {
    const auto all = list_devices();
    if (index >= all.size()) {
      fail(KP_ARGUMENT_ERROR, "the last device is number {}, not {}", all.size() - 1, index);
    }
    *required(device, "device") = all[index]->handle();
  });
}

kp_status kp_device_find(const char* id, kp_device* device) {
  return guarded([&] {
    *required(device, "device") = find_device(DeviceRequest::from_id(required(id, "id"))).handle();
  });
}

kp_status kp_device_kind(kp_device device, const char** kind) {
  return guarded([&] { return_text(kind, name_of(handles::get<Device>(device)->kind())); });
}

kp_status kp_device_name(kp_device device, const char** name) {
  return guarded([&] { return_text(name, handles::get<Device>(device)->identity().name); });
}

kp_status kp_device_describe(kp_device device, const char** json) {
  return guarded([&] { return_text(json, describe(*handles::get<Device>(device))); });
}

kp_status kp_device_default_stream(kp_device device, kp_stream* stream) {
  return guarded(
      [&] { *required(stream, "stream") = handles::get<Device>(device)->default_stream_handle(); });
}

kp_status kp_device_synchronize(kp_device device) {
  return settling([&] { handles::get<Device>(device)->synchronize_on_request(); });
}

kp_status kp_device_can_access(kp_device device, kp_device peer, uint32_t* possible) {
  return guarded([&] {
    *required(possible, "possible") =
        handles::get<Device>(device)->can_access(*handles::get<Device>(peer)) ? 1 : 0;
  });
}

kp_status kp_device_enable_peer(kp_device device, kp_device peer) {
  return guarded([&] { handles::get<Device>(device)->enable_peer(*handles::get<Device>(peer)); });
}

kp_status kp_device_memory(kp_device device, kp_memory_usage* usage) {
  return guarded([&] {
    required(usage, "usage");
    const auto found = handles::get<Device>(device);
    releases::run_due();
    const Device::MemoryFigures figures = found->memory();
    const MemoryAccount& account = found->account();
    write_struct(usage,
                 {0, figures.total, figures.free, account.used, account.peak, figures.reserved,
                  account.pinned, account.limit},
                 "kp_memory_usage");
  });
}

kp_status kp_device_limit_memory(kp_device device, uint64_t bytes) {
  return guarded([&] {
    const auto found = handles::get<Device>(device);
    found->keep_at_most(bytes);
    found->account().limit = bytes;
  });
}

kp_status kp_device_trim(kp_device device) {
  return waiting([&] {
    const auto found = handles::get<Device>(device);
    found->await();
    found->reclaim();
  });
}

kp_status kp_cpu_runtime_function(const char* name, void** function) {
  return guarded(
      [&] { *required(function, "function") = runtime::find_function(required(name, "name")); });
}

kp_status kp_cpu_obstacles(const char* const* modules, uint64_t module_count,
                           const char* const* symbols, uint64_t symbol_count, const char** json) {
  return guarded([&] {
    Strings texts;
    for (const char* text : required(modules, module_count, "modules"))
      texts.emplace_back(required(text, "module"));
    engine::Program program(std::move(texts));
    nlohmann::json reasons = nlohmann::json::array();
    for (const char* symbol : required(symbols, symbol_count, "symbols")) {
      const engine::Kernel* kernel = program.kernel(required(symbol, "symbol"));
      reasons.push_back(kernel ? kernel->obstacle : "");
    }
    return_text(json, reasons.dump(-1, ' ', false, nlohmann::json::error_handler_t::replace));
  });
}
