#include "signature/debug_info.hpp"

#include <dwarf.h>
#include <elfutils/libdw.h>

#include "support/error.hpp"

namespace kp {
namespace {

/// A type's entry; none for void.
using Die = std::optional<Dwarf_Die>;

Die type_of(Dwarf_Die die) {
  Dwarf_Attribute attribute;
  Dwarf_Die type;
  if (!dwarf_formref_die(dwarf_attr_integrate(&die, DW_AT_type, &attribute), &type)) return {};
  return type;
}

std::string text_of(Dwarf_Die die, unsigned name) {
  Dwarf_Attribute attribute;
  const char* text = dwarf_formstring(dwarf_attr_integrate(&die, name, &attribute));
  return text ? text : "";
}

uint64_t number_of(Dwarf_Die die, unsigned name) {
  Dwarf_Attribute attribute;
  Dwarf_Word number = 0;
  dwarf_formudata(dwarf_attr_integrate(&die, name, &attribute), &number);
  return number;
}

int tag_of(Die die) { return die ? dwarf_tag(&*die) : 0; }

std::vector<Dwarf_Die> children(Dwarf_Die parent) {
  std::vector<Dwarf_Die> all;
  Dwarf_Die child;
  for (int end = dwarf_child(&parent, &child); end == 0; end = dwarf_siblingof(&child, &child)) {
    all.push_back(child);
  }
  return all;
}

std::string spell(Die die) {
  if (!die) return "void";
  const Die inner = type_of(*die);
  const auto qualified = [&](const std::string& word) {
    const std::string text = spell(inner);
    return text.ends_with('*') ? text + " " + word : word + " " + text;
  };
  switch (tag_of(die)) {
    case DW_TAG_pointer_type: return spell(inner) + "*";
    case DW_TAG_reference_type: return spell(inner) + "&";
    case DW_TAG_const_type: return qualified("const");
    case DW_TAG_volatile_type: return qualified("volatile");
    case DW_TAG_restrict_type: return spell(inner);
    case DW_TAG_array_type: return spell(inner) + "[]";
    case DW_TAG_subroutine_type: return spell(inner) + "(...)";
    default: return text_of(*die, DW_AT_name);
  }
}

/// Looks through typedefs and qualifiers.
Die underlying(Die die, bool& is_const) {
  for (; die; die = type_of(*die)) {
    const int tag = tag_of(die);
    is_const = is_const || tag == DW_TAG_const_type;
    if (tag != DW_TAG_const_type && tag != DW_TAG_volatile_type && tag != DW_TAG_restrict_type &&
        tag != DW_TAG_typedef) {
      break;
    }
  }
  return die;
}

std::shared_ptr<const TypeInfo> read_number(Dwarf_Die die) {
  TypeInfo type;
  type.size = number_of(die, DW_AT_byte_size);
  switch (number_of(die, DW_AT_encoding)) {
    case DW_ATE_boolean: type.kind = KP_TYPE_BOOL; break;
    case DW_ATE_signed:
    case DW_ATE_signed_char: type.kind = KP_TYPE_SIGNED; break;
    case DW_ATE_unsigned:
    case DW_ATE_unsigned_char:
    case DW_ATE_UTF: type.kind = KP_TYPE_UNSIGNED; break;
    case DW_ATE_float: type.kind = KP_TYPE_FLOAT; break;
    default: return nullptr;
  }
  return type.size <= sizeof(uint64_t) ? std::make_shared<TypeInfo>(type) : nullptr;
}

std::shared_ptr<const TypeInfo> read_type(Die die, bool& is_const) {
  die = underlying(die, is_const);
  if (!die || tag_of(die) == DW_TAG_unspecified_type) return std::make_shared<TypeInfo>();
  if (tag_of(die) == DW_TAG_base_type) return read_number(*die);
  if (tag_of(die) != DW_TAG_pointer_type) return nullptr;
  if (const Die target = type_of(*die); target && text_of(*target, DW_AT_name) == "CUstream_st") {
    return std::make_shared<TypeInfo>(TypeInfo{KP_TYPE_STREAM, sizeof(void*)});
  }
  TypeInfo pointer{KP_TYPE_POINTER, sizeof(void*)};
  pointer.element = read_type(type_of(*die), pointer.read_only);
  return pointer.element ? std::make_shared<TypeInfo>(pointer) : nullptr;
}

ParameterInfo read_typed(Dwarf_Die die) {
  bool is_const = false;
  const Die type = type_of(die);
  return {text_of(die, DW_AT_name), spell(type), read_type(type, is_const)};
}

bool has(Dwarf_Die die, unsigned name) { return dwarf_hasattr_integrate(&die, name) != 0; }

class FunctionReader {
 public:
  void read_scope(Dwarf_Die scope, const std::string& prefix) {
    for (Dwarf_Die die : children(scope)) {
      const std::string name = text_of(die, DW_AT_name);
      if (tag_of(die) == DW_TAG_namespace)
        read_scope(die, name.empty() ? prefix : prefix + name + "::");
      if (tag_of(die) != DW_TAG_subprogram) continue;
      std::string symbol = text_of(die, DW_AT_linkage_name) + text_of(die, DW_AT_MIPS_linkage_name);
      if (symbol.empty()) symbol = name;
      // A function in a namespace is declared there, and defined at the top level.
      const std::string& qualified = names_.try_emplace(symbol, prefix + name).first->second;
      if (has(die, DW_AT_low_pc) || has(die, DW_AT_ranges))
        functions.emplace(symbol, read_function(die, qualified));
    }
  }

  std::map<std::string, DebugFunction> functions;

 private:
  static DebugFunction read_function(Dwarf_Die die, const std::string& name) {
    DebugFunction function{name, has(die, DW_AT_external)};
    if (const char* file = dwarf_decl_file(&die)) function.file = file;
    dwarf_decl_line(&die, &function.line);
    for (const Dwarf_Die& child : children(die)) {
      if (tag_of(child) == DW_TAG_formal_parameter)
        function.parameters.push_back(read_typed(child));
    }
    function.result = read_typed(die);
    return function;
  }

  std::map<std::string, std::string> names_;
};

}  // namespace

std::map<std::string, DebugFunction> read_debug_functions(const ElfFile& file) {
  const std::unique_ptr<Dwarf, int (*)(Dwarf*)> dwarf(
      dwarf_begin_elf(file.get(), DWARF_C_READ, nullptr), dwarf_end);
  if (!dwarf) fail(KP_COMPILE_ERROR, "cannot read nvcc's debug information: {}", dwarf_errmsg(-1));
  FunctionReader reader;
  Dwarf_CU* unit = nullptr;
  Dwarf_Die root;
  while (dwarf_get_units(dwarf.get(), unit, &unit, nullptr, nullptr, &root, nullptr) == 0)
    reader.read_scope(root, "");
  return std::move(reader.functions);
}

}  // namespace kp
