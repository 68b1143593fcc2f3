#include "generate/stubs.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "generate/defaults.hpp"

namespace kp {
namespace {

/// Each stub claims to be a file of its own, so an error tells whose it is.
std::string stub_file(const KernelInfo& kernel) {
  return fmt::format("kernport-stub-{}", kernel.id);
}

std::string wire_type(const TypeInfo& type) {
  if (type.is_char) return "char";
  switch (type.kind) {
    case KP_TYPE_BOOL: return "bool";
    case KP_TYPE_SIGNED: return fmt::format("int{}_t", 8 * type.size);
    case KP_TYPE_UNSIGNED: return fmt::format("uint{}_t", 8 * type.size);
    case KP_TYPE_FLOAT:
      if (type.size == 2) return "kernport_object<2>";
      return type.size == sizeof(float) ? "kernport_float32" : "kernport_float64";
    case KP_TYPE_POINTER: return wire_type(*type.element) + (type.read_only ? " const*" : "*");
    case KP_TYPE_STREAM: return "kernport_stream";
    case KP_TYPE_TEXTURE:
    case KP_TYPE_SURFACE: return "uint64_t";
    case KP_TYPE_VOID: return "void";
    case KP_TYPE_ENUM: return wire_type(*type.element);
    default: return fmt::format("kernport_object<{}>", type.size);
  }
}

std::string parameter_type(const TypeInfo& type) {
  return reaches_stub_by_address(type) ? fmt::format("const kernport_value<{}>*", type.size)
                                       : wire_type(type);
}

std::string stub_declaration(const KernelInfo& kernel, DeviceKind device) {
  std::string text =
      fmt::format("int32_t {}(const kp_launch* kernport_launch", stub_symbol(kernel, device));
  for (size_t i = 0; i < kernel.parameters.size(); ++i) {
    text += fmt::format(", {} kernport_{}", parameter_type(*kernel.parameters[i].type), i);
  }
  return text + ")";
}

/// A function's body, which on the CPU first starts that build.
std::string body_of(const std::string& call, DeviceKind device, const char* launch) {
  return device == DeviceKind::cuda
             ? fmt::format("{{ return {}; }}\n", call)
             : fmt::format("{{ return kernport_start_cpu({}) ? {} : 1; }}\n", launch, call);
}

std::string stub_definition(const KernelInfo& kernel, DeviceKind device) {
  const auto stub = [&](const std::string& call) {
    return fmt::format(R"(extern "C" __attribute__((visibility("default"))) {} {})",
                       stub_declaration(kernel, device), body_of(call, device, "kernport_launch"));
  };
  std::string text = fmt::format("#line 1 \"{}\"\n", stub_file(kernel));
  if (kernel.variable) {
    return text + stub(fmt::format("kernport_locate<{}>(kernport_launch, ::{})",
                                   kernel.result.type->size, kernel.name));
  }
  std::string arguments = "kernport_launch";
  for (size_t i = 0; i < kernel.parameters.size(); ++i)
    arguments += fmt::format(", kernport_{}", i);
  const std::string type = stub_function_type(kernel);
  text += fmt::format("using {} = {};\n", type, kernel.function_type);
  if (kernel.host) {
    return text + stub(fmt::format("kernport_call_host<{}, {}>(&::{}, {})",
                                   kernel.result.type ? wire_type(*kernel.result.type) : "void",
                                   type, kernel.name, arguments));
  }
  if (device == DeviceKind::cuda) {
    text += fmt::format(
        "extern \"C\" int32_t {}(const uint32_t* kernport_0, void* kernport_1, void** kernport_2) "
        "{{ return kernport_queue_kernel<{}>(&::{}, kernport_0, kernport_1, kernport_2); }}\n",
        launcher_symbol(kernel), type, kernel.name);
  }
  return text + stub(fmt::format("kernport_launch_cuda<{}>({})", type, arguments)) +
         fmt::format("extern \"C\" int32_t {}(void** kernport_0) ",
                     resolver_symbol(kernel, device)) +
         body_of(fmt::format("kernport_resolve<{}>(kernport_0, &::{})", type, kernel.name), device,
                 "nullptr");
}

}  // namespace

std::string stub_symbol(const KernelInfo& kernel, DeviceKind device) {
  constexpr size_t longest = 200;
  std::string stem = kernel.name.substr(0, std::min(kernel.name.find('<'), longest));
  std::ranges::replace_if(stem, [](unsigned char c) { return std::isalnum(c) == 0; }, '_');
  return fmt::format("kernport_{}_{}_{}", name_of(device), kernel.id, stem);
}

std::string stub_function_type(const KernelInfo& kernel) {
  return fmt::format("kernport_type_{}", kernel.id);
}

std::string resolver_symbol(const KernelInfo& kernel, DeviceKind device) {
  return fmt::format("kernport_resolve_{}_{}", name_of(device), kernel.id);
}

std::string launcher_symbol(const KernelInfo& kernel) {
  return fmt::format("kernport_launcher_{}", kernel.id);
}

bool reaches_stub_by_address(const TypeInfo& type) { return wire_type(type).ends_with('>'); }

std::string stub_definitions(const Unit& unit, DeviceKind device) {
  std::string text;
  for (const KernelInfo& kernel : unit.kernels) {
    if (!kernel.obstacle(device)) text += stub_definition(kernel, device);
  }
  return text + default_definitions(unit, device);
}

bool block_stub_at(Unit& unit, DeviceKind device, const Place& place, const std::string& error) {
  const auto kernel = std::ranges::find(unit.kernels, place.file, stub_file);
  if (kernel == unit.kernels.end()) return drop_defaults_at(unit, device, place);
  kernel->block(device, "no stub can be compiled for it: " + error);
  return true;
}

bool block_failed_stubs(Unit& unit, DeviceKind device, const std::string& output) {
  const auto before = stub_definitions(unit, device);
  for (const Diagnostic& error : read_errors(output)) {
    const auto block = [&](const Place& place) {
      return block_stub_at(unit, device, place, error.message);
    };
    if (std::ranges::none_of(error.places, block)) return false;
  }
  return stub_definitions(unit, device) != before;
}

}  // namespace kp
