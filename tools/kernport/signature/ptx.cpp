#include "signature/ptx.hpp"

#include "ptx/reader.hpp"
#include "support/error.hpp"

namespace kp {
namespace {

SharedType scalar_type(ptx::Type type) {
  const uint64_t size = ptx::size_of(type);
  if (ptx::is_unsigned(type)) return share({any_integer, size});
  if (ptx::is_signed(type)) return share({KP_TYPE_SIGNED, size});
  if (type == ptx::Type::f16 || type == ptx::Type::f32 || type == ptx::Type::f64)
    return share({KP_TYPE_FLOAT, size});
  return share({any_bytes, size});
}

SharedType declared_type(const ptx::Variable& variable) {
  SharedType scalar = scalar_type(variable.type);
  if (variable.points_to) return share({KP_TYPE_POINTER, scalar->size, false, share({})});
  if (variable.size() == scalar->size) return scalar;
  return scalar->kind == any_bytes ? share({any_bytes, variable.size()})
                                   : share({KP_TYPE_ARRAY, variable.size(), false, scalar});
}

PtxEntry entry_of(const ptx::Function& kernel) {
  PtxEntry entry;
  for (const ptx::Variable& parameter : kernel.parameters) {
    entry.parameters.push_back(declared_type(parameter));
    if (parameter.size() > 0) continue;
    fail(KP_LIBRARY_ERROR, "in its PTX, parameter {} of {} has no size", entry.parameters.size(),
         kernel.name);
  }
  entry.max_threads = kernel.max_threads[0] * kernel.max_threads[1] * kernel.max_threads[2];
  entry.required.block = kernel.required_block;
  entry.required.cluster = kernel.required_cluster;
  entry.required.grid_of_clusters = kernel.blocks_are_clusters;
  return entry;
}

}  // namespace

PtxModule::PtxModule(std::string_view text) {
  const ptx::Module module = ptx::read_module(text);
  toolkit_version = module.toolkit;
  target = module.target;
  for (const ptx::Function& function : module.functions) {
    if (function.is_kernel && !function.body.empty())
      entries.emplace(function.name, entry_of(function));
  }
  for (const ptx::Variable& variable : module.variables) {
    if (!ptx::is_device_wide(variable.space) || variable.linkage == ptx::Linkage::external)
      continue;
    const std::string name(variable.name);
    if (variable.size() > 0) variables[name] = declared_type(variable);
    if (!variable.is_array && !variable.relocations.empty())
      pointers[name] = variable.relocations[0].symbol;
  }
}

}  // namespace kp
