#include "library/variables.hpp"

#include "support/error.hpp"
#include "support/text.hpp"

namespace kp {
namespace {

/// Null for an unlisted one that the compiler has dropped.
std::byte* variable_address(Kernel& variable, Device& device) {
  std::byte* address = nullptr;
  variable.launcher(device).launch(
      {{}, device.default_stream(), nullptr, static_cast<void*>(&address)});
  return address;
}

}  // namespace

Kernel& find_variable(Build& build, const std::string& name, const std::string& label) {
  std::vector<std::string> names;
  for (Kernel& variable : build.variables()) {
    const Signature& signature = variable.signature();
    if (names.emplace_back(signature.name) == name && signature.result.type) return variable;
  }
  fail(KP_NOT_FOUND_ERROR, "{} has no variable named {}. It has {}.", label, name,
       names.empty() ? "none" : join(names, ", "));
}

std::map<std::string, Kernel*> variables_by_key(Build& build) {
  std::map<std::string, Kernel*> all;
  for (auto* list : {&build.variables(), &build.unlisted_variables()}) {
    for (Kernel& variable : *list) {
      const Signature& signature = variable.signature();
      if (!signature.result.type) continue;
      all[signature.aliases.empty() ? signature.name : signature.aliases[0]] = &variable;
    }
  }
  return all;
}

std::vector<VariablePair> pair_variables(std::map<std::string, Kernel*> copies, Device& copy_device,
                                         const std::vector<std::shared_ptr<Build>>& holders,
                                         Device& device) {
  std::vector<VariablePair> pairs;
  for (const auto& holder : holders) {
    for (const auto& [key, theirs] : variables_by_key(*holder)) {
      const auto own = copies.find(key);
      if (own == copies.end() ||
          own->second->signature().result.size() != theirs->signature().result.size() ||
          own->second->obstacle(copy_device.kind()) || theirs->obstacle(device.kind()))
        continue;
      std::byte* copy = variable_address(*own->second, copy_device);
      std::byte* original = variable_address(*theirs, device);
      if (!copy || !original) continue;
      pairs.push_back({holder, theirs, original, copy});
      copies.erase(own);
    }
  }
  return pairs;
}

std::shared_ptr<Buffer> variable_buffer(const std::shared_ptr<Build>& build, Kernel& variable,
                                        Device& device,
                                        std::shared_ptr<const std::atomic<bool>> retired) {
  std::byte* address = variable_address(variable, device);
  std::vector<int64_t> shape;
  const Type* type = variable.signature().result.type;
  for (; type->kind == Kind::array && type->name.ends_with(']'); type = type->element)
    shape.push_back(static_cast<int64_t>(type->count()));
  if (shape.empty()) shape.push_back(1);
  const auto storage = std::make_shared<Storage>(
      device, MemoryKind::device,
      Storage::Foreign{.release = [build] {},
                       .retired = std::move(retired),
                       .library_has_bare_addresses = variable.library_has_bare_addresses()});
  storage->admit(address, variable.signature().result.type->size, !variable.signature().read_only);
  storage->expose();  // kernels use it without being given it
  return std::make_shared<Buffer>(storage, address, *type, shape, variable.signature().read_only);
}

void revoke_old_variables() {
  handles::revoke_where<Buffer>([](const Buffer& buffer) { return buffer.storage->is_retired(); });
}

kp_buffer add_variable_handle(const std::shared_ptr<Buffer>& buffer) {
  const kp_buffer handle = handles::add(buffer);
  if (buffer->storage->is_retired()) revoke_old_variables();
  return handle;
}

}  // namespace kp
