#pragma once

#include <map>

#include "checking/request.hpp"

/// The pointers among the parameters of kernels that host code launches. PTX has no names or types
/// for them, so a check build carries a table.
namespace kp::checking {

/// A parameter that is a pointer, or a pointer in a struct.
struct ListedPointer {
  bool operator==(const ListedPointer&) const = default;

  std::string name;  ///< empty if it is unknown
  uint32_t parameter = 0;
  uint32_t offset = 0;  ///< in that parameter
  uint32_t element_size = 0;
  bool is_const = false;
};

/// By symbol, for each kernel of the user's own.
using PointerTable = std::map<std::string, std::vector<ListedPointer>>;

/// The name of the stand-in runtime's `void (const char* table, int is_program)`, which a check
/// build calls as it starts.
inline constexpr const char* check_build_entry = "kernport_start_check_build";

std::string write_table(const PointerTable& table);
/// Empty for any text that write_table() has not made.
PointerTable read_table(std::string_view text);

/// What a mangled name tells, where no table does.
std::vector<ListedPointer> pointers_by_symbol(const std::string& symbol);

}  // namespace kp::checking
