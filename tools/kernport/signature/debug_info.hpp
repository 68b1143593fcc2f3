#pragma once

#include <map>

#include "signature/model.hpp"
#include "support/elf.hpp"

namespace kp {

struct DebugFunction {
  std::string file;
  int line = 0;
  std::vector<ParameterInfo> parameters;
};

/// The functions of `symbols` that a file's DWARF describes.
std::map<std::string, DebugFunction> read_debug_functions(const ElfFile& file,
                                                          const std::set<std::string>& symbols);

}  // namespace kp
