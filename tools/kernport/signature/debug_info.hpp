#pragma once

#include <functional>
#include <map>

#include "signature/type_reader.hpp"
#include "support/elf.hpp"

namespace kp {

/// A function that has code, or a variable that has storage.
struct DebugEntity {
  std::string qualified_name;
  bool external = false;
  std::string file;
  int line = 0;
  std::vector<ParameterInfo> parameters;
  ParameterInfo result;  ///< or the variable's type
  std::string symbol;
};

using Wanted = std::function<bool(const std::string& path)>;

struct DebugInfo {
  /// Reads the entities for whose file `wanted` holds. Of the functions, `wanted_symbol` may
  /// leave further ones out, so that nothing is asked about their types.
  DebugInfo(const ElfFile& file, const Wanted& wanted, const Ask& ask = no_answer,
            const Wanted& wanted_symbol = nullptr);

  /// Of the variables, less the const statics of functions.
  [[nodiscard]] std::vector<std::string> variable_symbols() const;

  std::map<std::string, DebugEntity> functions;  ///< by symbol
  std::map<std::string, DebugEntity> variables;  ///< by qualified name; none of them shared memory
  std::set<std::string> local_statics;           ///< functions' writable statics, by symbol
  std::set<std::string> unwanted;                ///< the symbols of the others
};

}  // namespace kp
