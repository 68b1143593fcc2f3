#include "signature/debug_info.hpp"

#include <algorithm>

#include "signature/names.hpp"
#include "support/error.hpp"

namespace kp {
namespace {

constexpr uint64_t shared_address_class = 8;  // of CUDA's DWARF

class Reader {
 public:
  Reader(DebugInfo& info, const ElfFile& file, const Wanted& wanted, const Ask& ask,
         const Wanted& wanted_symbol)
      : info_(info), wanted_(wanted), wanted_symbol_(wanted_symbol), types_(ask) {
    for (const ElfFile::Symbol& symbol : file.symbols(SHT_SYMTAB)) {
      if (GELF_ST_TYPE(symbol.entry.st_info) == STT_FUNC && symbol.entry.st_value != 0)
        symbols_[symbol.entry.st_value] = symbol.name;
    }
  }

  void read_unit(Dwarf_Die root) {
    types_.index(root);
    read_scope(root, "");
  }

 private:
  void read_scope(Dwarf_Die scope, const std::string& prefix) {
    const auto level = walk_.enter();
    for (Dwarf_Die die : children(scope)) {
      const std::string name = text_of(die, DW_AT_name);
      if (tag_of(die) == DW_TAG_namespace)
        read_scope(die, name.empty() ? prefix : prefix + name + "::");
      if (tag_of(die) != DW_TAG_subprogram && tag_of(die) != DW_TAG_variable) continue;
      // What a namespace declares is defined at the top level, with a reference back.
      Dwarf_Attribute attribute;
      Dwarf_Die declaration = die;
      dwarf_formref_die(dwarf_attr(&die, DW_AT_specification, &attribute), &declaration);
      add(die, names_.try_emplace(dwarf_dieoffset(&declaration), prefix + name).first->second);
      const char* file = tag_of(die) == DW_TAG_subprogram ? dwarf_decl_file(&die) : nullptr;
      if (file && wanted_(file)) add_inner_statics(die);
    }
  }

  /// nvcc puts some of a function's statics at the top level, and others in its blocks.
  void add_inner_statics(Dwarf_Die function) {
    for (std::vector<Dwarf_Die> pending = children(function); !pending.empty();) {
      const Dwarf_Die die = pending.back();
      pending.pop_back();
      if (tag_of(die) == DW_TAG_lexical_block)
        std::ranges::copy(children(die), std::back_inserter(pending));
      if (tag_of(die) == DW_TAG_variable &&
          local_static_name(text_of(die, DW_AT_MIPS_linkage_name)))
        add(die, text_of(die, DW_AT_name));
    }
  }

  void add(Dwarf_Die die, const std::string& name) {
    const bool function = tag_of(die) == DW_TAG_subprogram;
    const bool defined =
        function ? has(die, DW_AT_low_pc) || has(die, DW_AT_ranges) : has(die, DW_AT_location);
    if (!defined || number_of(die, DW_AT_address_class) == shared_address_class) return;
    std::string symbol = text_of(die, DW_AT_linkage_name) + text_of(die, DW_AT_MIPS_linkage_name);
    // A function that `#pragma GCC optimize` has split has its entry in the first range.
    Dwarf_Addr base = 0;
    Dwarf_Addr start = 0;
    Dwarf_Addr end = 0;
    if (symbol.empty() && dwarf_ranges(&die, 0, &base, &start, &end) > 0) symbol = symbols_[start];
    const char* file = dwarf_decl_file(&die);
    if (!file || !wanted_(file)) {
      if (file) info_.unwanted.insert(symbol);
      return;
    }
    if (function && wanted_symbol_ && !wanted_symbol_(symbol)) return;
    DebugEntity entity{name, has(die, DW_AT_external), file};
    dwarf_decl_line(&die, &entity.line);
    entity.symbol = symbol;
    entity.result = types_.read(die);
    add_parameters(die, entity);
    if (function) {
      info_.functions.emplace(symbol, entity);
    } else {
      if (local_static_name(symbol) && !entity.result.is_const) info_.local_statics.insert(symbol);
      info_.variables.emplace(symbol.starts_with("_Z") ? demangle(symbol) : name, entity);
    }
  }

  void add_parameters(Dwarf_Die parent, DebugEntity& entity) {
    const auto level = parameters_.enter();
    for (const Dwarf_Die& child : children(parent)) {
      if (tag_of(child) == DW_TAG_formal_parameter) entity.parameters.push_back(types_.read(child));
      if (tag_of(child) == DW_TAG_GNU_formal_parameter_pack) add_parameters(child, entity);
    }
  }

  DebugInfo& info_;
  const Wanted& wanted_;
  const Wanted& wanted_symbol_;
  Walk walk_;
  Walk parameters_;
  TypeReader types_;
  std::map<uint64_t, std::string> symbols_;  ///< by address: GCC names no static function's symbol
  std::map<Dwarf_Off, std::string> names_;
};

}  // namespace

std::vector<std::string> DebugInfo::variable_symbols() const {
  std::vector<std::string> symbols(local_statics.begin(), local_statics.end());
  for (const auto& each : variables) {
    if (!local_static_name(each.second.symbol)) symbols.push_back(each.second.symbol);
  }
  return symbols;
}

DebugInfo::DebugInfo(const ElfFile& file, const Wanted& wanted, const Ask& ask,
                     const Wanted& wanted_symbol) {
  const std::unique_ptr<Dwarf, int (*)(Dwarf*)> dwarf(
      dwarf_begin_elf(file.get(), DWARF_C_READ, nullptr), dwarf_end);
  if (!dwarf) fail(KP_LIBRARY_ERROR, "cannot read the debug information: {}", dwarf_errmsg(-1));
  Reader reader(*this, file, wanted, ask, wanted_symbol);
  Dwarf_CU* unit = nullptr;
  Dwarf_Die root;
  while (dwarf_get_units(dwarf.get(), unit, &unit, nullptr, nullptr, &root, nullptr) == 0)
    reader.read_unit(root);
}

}  // namespace kp
