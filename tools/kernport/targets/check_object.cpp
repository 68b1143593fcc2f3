#include "targets/check_object.hpp"

#include "support/error.hpp"
#include "support/text.hpp"
#include "targets/obstacles.hpp"

namespace kp {
namespace {

using checking::ListedPointer;

bool holds_pointers(const TypeInfo& type) {
  const auto in_member = [](const MemberInfo& each) {
    return each.type && holds_pointers(*each.type);
  };
  if (type.kind == KP_TYPE_ARRAY) return holds_pointers(*type.element);
  return type.kind == KP_TYPE_POINTER ||
         (type.kind == KP_TYPE_STRUCT && std::ranges::any_of(type.members, in_member));
}

/// `place` has the name and the position of a value of this type.
void list_pointers(const TypeInfo& type, const ListedPointer& place,
                   std::vector<ListedPointer>& found) {
  const auto list_part = [&](const TypeInfo& part, const std::string& suffix, uint64_t offset) {
    const std::string name = place.name.empty() ? "" : place.name + suffix;
    list_pointers(part, {name, place.parameter, place.offset + static_cast<uint32_t>(offset)},
                  found);
  };
  if (!holds_pointers(type)) return;
  if (type.kind == KP_TYPE_POINTER) {
    ListedPointer& pointer = found.emplace_back(place);
    pointer.element_size = static_cast<uint32_t>(type.element->size);
    pointer.is_const = type.read_only;
  } else if (type.kind == KP_TYPE_ARRAY) {
    const uint64_t step = type.element->size;
    for (uint64_t index = 0; index * step < type.size; ++index)
      list_part(*type.element, fmt::format("[{}]", index), index * step);
  } else {
    for (const MemberInfo& member : type.members) {
      if (member.type) list_part(*member.type, "." + member.name, member.value);
    }
  }
}

std::vector<ListedPointer> pointers_of(const KernelInfo& kernel) {
  std::vector<ListedPointer> found;
  for (uint32_t index = 0; index < kernel.parameters.size(); ++index) {
    const ParameterInfo& parameter = kernel.parameters[index];
    if (parameter.type) list_pointers(*parameter.type, {parameter.name, index}, found);
  }
  return found;
}

}  // namespace

void CheckObject::add(const Unit& unit, const std::string& ptx) {
  if (ptx.empty()) return;
  const PtxModule module(ptx);
  for (const KernelInfo& kernel : unit.kernels) {
    const auto symbol = kernel.is_kernel() ? symbol_in(module, kernel) : std::nullopt;
    if (!symbol) continue;
    // Several sources may have a static kernel of one symbol, with other names.
    const std::vector<ListedPointer> pointers = pointers_of(kernel);
    std::vector<ListedPointer>& listed = table_.try_emplace(*symbol, pointers).first->second;
    if (listed != pointers) listed.clear();
  }
}

std::string CheckObject::compile(Workspace& workspace) const {
  std::string characters;
  for (const char each : checking::write_table(table_)) characters += fmt::format("{},", +each);
  const fs::path folder = workspace.folder("check");
  // It runs before the user's constructors, which may launch kernels.
  write_file(folder / "check.c",
             fmt::format(R"(
__attribute__((visibility("hidden"))) void* kernport_runtime_function(const char* name);
static const char table[] = {{{}0}};
static void start(void) {{
  void* entry = kernport_runtime_function("{}");
  if (entry) ((void (*)(const char*, int))entry)(table, {:d});
}}
__attribute__((used, section(".init_array.00001"))) static void (*starter)(void) = start;
)",
                         characters, checking::check_build_entry, workspace.recipe().program));
  const ProcessResult result = workspace.host_compiler(
      {"-x", "c", "-fPIC", "-c", folder / "check.c", "-o", folder / "check.o"});
  if (result.status != 0)
    fail(KP_COMPILE_ERROR, "cannot compile the checker's table:\n{}", trim(result.errors));
  return folder / "check.o";
}

}  // namespace kp
