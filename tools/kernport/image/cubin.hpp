#pragma once

#include "signature/ptx.hpp"
#include "support/elf.hpp"

namespace kp {

/// The declarations of a cubin, in PTX's terms. They tell sizes and no types.
struct CubinModule {
  /// Fails with a LibraryError if it is broken.
  explicit CubinModule(const ElfFile& file);

  std::string target;  ///< such as "sm_90"
  bool has_debug_info = false;
  std::map<std::string, PtxEntry> entries;
  std::map<std::string, SharedType> variables;
};

}  // namespace kp
