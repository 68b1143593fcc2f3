#pragma once

#include <map>

#include "signature/dwarf.hpp"
#include "signature/model.hpp"

namespace kp {

/// Turns DWARF's types into Kernport's.
class TypeReader {
 public:
  /// Learns the qualified names of the types in a compilation unit.
  void index(Dwarf_Die scope, const std::string& prefix = "");

  /// The name, spelling and type of a parameter or variable, or a function's result.
  ParameterInfo read(Dwarf_Die typed);

 private:
  using Result = std::shared_ptr<const TypeInfo>;

  [[nodiscard]] std::string name_of(Dwarf_Die die) const;
  [[nodiscard]] std::string spell(Die die, const std::string& declarator) const;
  Result read_type(Die die, bool& is_const, bool in_struct);
  Result read_pointer(Dwarf_Die die, bool in_struct);
  Result read_array(Dwarf_Die die, bool& is_const, bool in_struct);
  Result read_enum(Dwarf_Die die, const std::string& name);
  Result read_struct(Dwarf_Die die, const std::string& name);
  bool read_members(Dwarf_Die die, uint64_t offset, std::vector<MemberInfo>& members);

  std::map<Dwarf_Off, std::string> names_;
  std::map<Dwarf_Off, Result> structs_;  ///< null while one is being read
};

}  // namespace kp
