#include "library/descriptor.hpp"

#include <algorithm>
#include <cstring>

#include "model/format_limits.hpp"
#include "support/error.hpp"

namespace kp {

template <class T>
std::span<const T> DescriptorReader::items(const T* first, size_t count, const char* what) {
  if (count == 0) return {};
  if (reinterpret_cast<uintptr_t>(first) % alignof(T) != 0 ||
      memory_.readable_from(static_cast<const void*>(first)) / sizeof(T) < count)
    fail(KP_LIBRARY_ERROR, "{} is broken: it lies outside the library's memory", what);
  return {first, count};
}

std::string DescriptorReader::text(const char* given, const char* otherwise) {
  if (!given) return otherwise;
  const size_t room = std::min(memory_.readable_from(given), limits::name_length + 1);
  const size_t length = room == 0 ? 0 : strnlen(given, room);
  limits::require(length, limits::name_length, "characters in a name");
  if (length == room)
    fail(KP_LIBRARY_ERROR, "a name is broken: it lies outside the library's memory");
  return {given, length};
}

const kp_module& DescriptorReader::module(const kp_module* given) {
  if (!given) fail(KP_LIBRARY_ERROR, "its kernport_module() gives no description");
  const uint32_t version = items(reinterpret_cast<const uint32_t*>(given), 1, "its description")[0];
  if (version != KP_MODULE_ABI_VERSION) {
    fail(KP_LIBRARY_ERROR,
         "it has ABI version {}, and this Kernport reads version {}. Update Kernport, or build the "
         "library again.",
         version, KP_MODULE_ABI_VERSION);
  }
  return items(given, 1, "its description")[0];
}

std::span<const kp_function> DescriptorReader::functions(const kp_module& module) {
  limits::require(module.function_count, limits::kernels, "kernels and variables");
  return items(module.functions, module.function_count, "its list of kernels");
}

std::vector<const Type*> DescriptorReader::further_types(const kp_module& module) {
  std::vector<const Type*> all;
  for (const kp_type* const* each = module.types; each && items(each, 1, "its list of types")[0];
       ++each) {
    all.push_back(type(*each));
    limits::require(all.size(), limits::kernels, "further types");
  }
  return all;
}

const Type* DescriptorReader::type(const kp_type* given, size_t depth) {
  if (!given) return nullptr;
  if (const auto known = types_.find(given); known != types_.end()) return known->second;
  limits::require_nesting(depth);
  const kp_type& own = items(given, 1, "a type")[0];
  if (own.kind > KP_TYPE_SURFACE)
    fail(KP_LIBRARY_ERROR, "a type has the unknown kind {}", own.kind);
  Type made{static_cast<Kind>(own.kind), own.size, text(own.name), type(own.element, depth + 1),
            own.read_only != 0};
  made.alignment = own.alignment;
  const size_t count = own.members ? own.member_count : 0;
  limits::require_parts(count);
  for (const kp_member& member : items(own.members, count, "a type's list of members"))
    made.members.push_back({text(member.name), type(member.type, depth + 1), member.value});
  return types_[given] = &make_type(std::move(made));
}

Parameter DescriptorReader::parameter(const kp_parameter& given, const char* no_type) {
  const Type* own = type(given.type);
  return {text(given.name), text(given.spelling, own ? own->name.c_str() : no_type), own};
}

void DescriptorReader::check_code(const void* code) {
  if (code && !memory_.is_code(code)) fail(KP_LIBRARY_ERROR, "a stub's address is not of code");
}

void DescriptorReader::check_entry(const kp_entry& entry) {
  text(entry.unavailable);
  check_code(reinterpret_cast<const void*>(entry.stub));
  check_code(reinterpret_cast<const void*>(entry.resolve));
}

void DescriptorReader::add_details(const kp_module& module, size_t index, Signature& signature) {
  constexpr const char* what = "its list of details";
  const auto& whole = items(reinterpret_cast<const kp_detailed_module*>(&module), 1, what)[0];
  const kp_details& details = items(items(whole.details, index + 1, what)[index], 1, what)[0];
  if (details.struct_size < sizeof details) fail(KP_LIBRARY_ERROR, "its details are cut short");
  std::ranges::copy(details.block, signature.required.block.begin());
  std::ranges::copy(details.cluster, signature.required.cluster.begin());
  check_code(reinterpret_cast<const void*>(signature.cuda_default = details.cuda_default));
  check_code(reinterpret_cast<const void*>(signature.cpu_default = details.cpu_default));
  for (const char* const* each = details.aliases; each && items(each, 1, what)[0]; ++each) {
    signature.aliases.push_back(text(*each));
    limits::require(signature.aliases.size(), limits::kernels, "names for one kernel");
  }
}

Signature DescriptorReader::signature(const kp_module& module, const kp_function& function) {
  Signature made(text(function.name));
  if (made.name.empty()) fail(KP_LIBRARY_ERROR, "a kernel has no name");
  try {
    check_entry(function.cuda);
    check_entry(function.cpu);
    limits::require_parameters(function.parameter_count);
    for (const kp_parameter& each :
         items(function.parameters, function.parameter_count, "its list of parameters"))
      made.add(parameter(each, "?"), function.cuda.stub || function.cpu.stub);
    made.host = (function.flags & KP_FUNCTION_HOST) != 0;
    made.self_contained = (function.flags & KP_FUNCTION_SELF_CONTAINED) != 0;
    made.recordable = (function.flags & KP_FUNCTION_RECORDABLE) != 0;
    made.childless = (function.flags & KP_FUNCTION_CHILDLESS) != 0;
    made.forwards = (function.flags & KP_FUNCTION_FORWARDS) != 0;
    made.uses_variables = (function.flags & KP_FUNCTION_USES_VARIABLES) != 0;
    made.read_only = (function.flags & KP_FUNCTION_READ_ONLY) != 0;
    made.unlisted = (function.flags & KP_FUNCTION_UNLISTED) != 0;
    made.check_build = (function.flags & KP_FUNCTION_CHECK_BUILD) != 0;
    made.tells_defaults = (function.flags & KP_FUNCTION_TELLS_DEFAULTS) != 0;
    made.required.grid_of_clusters = (function.flags & KP_FUNCTION_GRID_OF_CLUSTERS) != 0;
    if ((function.flags & KP_FUNCTION_DETAILED) != 0)
      add_details(module, static_cast<size_t>(&function - module.functions), made);
    made.result = parameter(function.result, "void");
    if ((function.flags & KP_FUNCTION_VARIABLE) != 0 &&
        (!made.parameters.empty() || (made.result.type && !made.result.type->has_values())))
      fail(KP_LIBRARY_ERROR, "a variable needs a type with values, and no parameters");
  } catch (const Error& error) {
    fail(error.status(), "{:.200}: {}", made.name, error.what());
  }
  return made;
}

}  // namespace kp
