#pragma once

#include "support/file.hpp"
#include "support/process.hpp"

namespace kp {

enum class FileKind : uint8_t { other, cuda, cpp, c, object, archive };

/// Goes by the file's suffix. A header counts as CUDA.
FileKind kind_of_file(const fs::path& path);
inline bool is_source(const fs::path& path) {
  const FileKind kind = kind_of_file(path);
  return kind == FileKind::cuda || kind == FileKind::cpp || kind == FileKind::c;
}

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
  fs::path directory;  ///< where relative paths start; empty for the current one
  bool check = false;  ///< see Recipe::check
};

/// The options, checked. Flags that also bear on the CPU build, or that hold users' text, have
/// been taken out of `nvcc_flags`. Every path is absolute.
struct Recipe {
  /// Also takes in NVCC_PREPEND_FLAGS, NVCC_APPEND_FLAGS and NVCC_CCBIN.
  explicit Recipe(const BuildOptions& options);

  /// Every field, for the cache's key.
  [[nodiscard]] Strings words() const;
  /// `code_flags`, less those that would undo a check build.
  [[nodiscard]] Strings code_flags_for_cpu() const;
  /// Whether the CPU's code is compiled with -G.
  [[nodiscard]] bool has_debug_cpu_code() const { return debug && !check; }

  fs::path directory;
  Strings sources;
  Strings objects;  ///< and archives
  Strings include_dirs;
  Strings system_include_dirs;
  Strings pre_includes;  ///< or a name for the compiler to search for
  Strings macros;        ///< as "-DX=1" or "-UX"
  Strings library_dirs;
  Strings libraries;
  Strings architectures;  ///< such as "90" or "90a", lowest first; empty for the common ones
  Strings instantiate;
  Strings exports;
  Strings nvcc_flags;    ///< for every run of nvcc
  Strings code_flags;    ///< for nvcc, of the code that it makes and of its warnings
  Strings host_flags;    ///< from -Xcompiler
  Strings linker_flags;  ///< from -Xlinker
  std::string standard = "c++17";
  std::string host_compiler;
  bool cuda = true;
  bool cpu = true;
  bool debug = false;
  /// The user has not named the architectures, so one that the compiler lacks gets the nearest.
  bool adapts_architectures = false;
  /// A check build: the CPU's device code is not optimised, since that would erase bugs.
  bool check = false;
  bool all_cuda = false;     ///< from -x cu
  bool from_text = false;    ///< the source was given inline, so NVRTC may build it
  bool program = false;      ///< the result is an executable, and not a library
  bool relocatable = false;  ///< device code may call that of other sources

  /// Takes a name such as "sm_90".
  void add_architecture(const std::string& name);
  /// `flag` is -D or -U.
  void add_macro(const char* flag, const std::string& definition);

 private:
  void set_targets(const Strings& targets);
};

/// Whether a shell would leave `text` alone. nvcc passes its arguments through one.
bool is_shell_plain(std::string_view text);
/// Returns `text`, or fails with an ArgumentError that calls it `what`.
std::string require_shell_plain(const std::string& text, const char* what);

/// Code for one of these also runs on the later GPUs of its major version.
inline Strings common_architectures() { return {"75", "80", "90", "100", "120"}; }

}  // namespace kp
