#pragma once

#include <map>

#include "signature/model.hpp"
#include "support/elf.hpp"

namespace kp {

struct DebugFunction {
  std::string qualified_name;
  bool external = false;
  std::string file;
  int line = 0;
  std::vector<ParameterInfo> parameters;
  ParameterInfo result;
};

/// The functions that a file's DWARF has code for, by symbol.
std::map<std::string, DebugFunction> read_debug_functions(const ElfFile& file);

}  // namespace kp
