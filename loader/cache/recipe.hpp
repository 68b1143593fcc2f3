#pragma once

#include "support/file.hpp"
#include "support/process.hpp"

namespace kp {

/// What the user asked for, from the command line or from `load`.
struct BuildOptions {
  Strings sources;
  Strings include_dirs;
  Strings defines;
  Strings libraries;
  Strings architectures;
  Strings instantiate;
  Strings exports;
  Strings targets;
  Strings nvcc_flags;
};

/// The options, checked. Flags that also bear on the CPU build, or that hold users' text, have
/// been taken out of `nvcc_flags`. Every path is absolute.
struct Recipe {
  /// Also takes in NVCC_PREPEND_FLAGS, NVCC_APPEND_FLAGS and NVCC_CCBIN.
  explicit Recipe(const BuildOptions& options);

  /// Every field, for the cache's key.
  [[nodiscard]] Strings words() const;

  Strings sources;
  Strings objects;
  Strings include_dirs;
  Strings system_include_dirs;
  Strings pre_includes;
  Strings macros;  ///< as "-DX=1" or "-UX"
  Strings library_dirs;
  Strings libraries;
  Strings architectures;  ///< such as "90" or "90a", lowest first; empty for the common ones
  Strings instantiate;
  Strings exports;
  Strings nvcc_flags;
  Strings host_flags;    ///< from -Xcompiler
  Strings linker_flags;  ///< from -Xlinker
  std::string standard = "c++17";
  std::string host_compiler;
  bool cuda = true;
  bool cpu = true;
  bool debug = false;
  bool from_text = false;    ///< the source was given inline, so NVRTC may build it
  bool relocatable = false;  ///< device code may call that of other sources

  /// Takes a name such as "sm_90".
  void add_architecture(const std::string& name);

 private:
  void take_flags(const Strings& flags);
  void add_macro(const char* flag, const std::string& definition);
  void set_targets(const Strings& targets);
};

/// Whether a shell would leave `text` alone. nvcc passes its arguments through one.
bool is_shell_plain(std::string_view text);

}  // namespace kp
