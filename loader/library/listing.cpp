#include "library/listing.hpp"

#include <fmt/format.h>

#include "library/code_image.hpp"
#include "library/descriptor.hpp"

namespace kp {

Listing list_stubs(const kp_module* given, MappedMemory memory) {
  DescriptorReader reader(memory);
  const kp_module& module = reader.module(given);
  Listing listing{.types = reader.further_types(module),
                  .provenance = {reader.text(module.architectures), reader.text(module.toolkit)}};
  for (const kp_function& function : reader.functions(module)) {
    auto& list = (function.flags & KP_FUNCTION_VARIABLE) != 0 ? listing.variables : listing.kernels;
    list.push_back({reader.signature(module, function), &function});
  }
  return listing;
}

std::optional<std::string> obstacle_of(const CodePlace& place, DeviceKind kind) {
  if (const auto* symbol = std::get_if<ImageSymbol>(&place)) {
    if (kind == DeviceKind::cuda) return std::nullopt;
    return symbol->image->cpu_module(symbol->module).obstacle(symbol->name);
  }
  const kp_entry& entry = entry_for(*std::get<const kp_function*>(place), kind);
  if (entry.stub) return std::nullopt;
  if (entry.unavailable) return entry.unavailable;
  return fmt::format("the library was built without the {} target", name_of(kind));
}

}  // namespace kp
