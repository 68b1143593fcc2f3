#pragma once

#include <array>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "model/cache/recipe.hpp"
#include "model/devices.hpp"
#include "model/launch_limits.hpp"
#include "model/type.hpp"
#include "toolchain/preprocessed.hpp"

namespace kp {

struct TypeInfo;
using SharedType = std::shared_ptr<const TypeInfo>;

/// Beside the KP_TYPE_ kinds, those for what a code image does not tell.
inline constexpr auto any_integer = static_cast<uint32_t>(Kind::integer);
inline constexpr auto any_bytes = static_cast<uint32_t>(Kind::unknown);

/// A field and its offset, or an enumerator and its value.
struct MemberInfo {
  std::string name;
  SharedType type;
  uint64_t value;
};

/// A kp_type in the making.
struct TypeInfo {
  uint32_t kind = KP_TYPE_VOID;
  uint64_t size = 0;
  bool read_only = false;
  SharedType element;
  std::string name;
  std::vector<MemberInfo> members;
  SharedType definition;   ///< of a KP_TYPE_NAMED, where it is known
  uint64_t alignment = 0;  ///< of a struct or a complex number; 0 for that of its element
  bool is_char = false;    ///< plain `char`, whose sign depends on the machine and the flags

  [[nodiscard]] uint64_t own_alignment() const {
    if (alignment != 0) return alignment;
    if (kind == KP_TYPE_ARRAY) return element->own_alignment();
    return kind == KP_TYPE_VOID || kind == KP_TYPE_NAMED || kind == KP_TYPE_OPAQUE ? 1 : size;
  }

  /// Whether it is void, a plain number, a texture, or a pointer to such.
  [[nodiscard]] bool is_simple() const {
    return kind == KP_TYPE_POINTER ? element->is_simple()
                                   : kind < KP_TYPE_FLOAT || (kind == KP_TYPE_FLOAT && size > 2) ||
                                         kind == KP_TYPE_TEXTURE || kind == KP_TYPE_SURFACE;
  }
};

inline SharedType share(TypeInfo type) { return std::make_shared<TypeInfo>(std::move(type)); }

struct ParameterInfo {
  std::string name;
  std::string spelling;
  SharedType type;  ///< null if Kernport cannot pass it
  bool is_const = false;
};

/// A declaration that gives default arguments, as its source has it.
struct DefaultArguments {
  std::vector<std::string> scopes;  ///< such as "namespace a" and "inline namespace v1"
  std::string name;                 ///< qualified, without template arguments
  std::string template_parameters;  ///< empty if it is no template
  std::vector<std::string> parameters;
  std::vector<std::string> values;  ///< for each parameter; empty where it has none
  std::set<std::string> words;      ///< all that are in those texts
  std::array<bool, 2> dropped{};    ///< by DeviceKind: they do not compile or link there
};

/// A kernel, a host function or a device variable.
struct KernelInfo {
  /// Why it has no stub for a device; none while it has one.
  std::optional<std::string>& obstacle(DeviceKind kind) {
    return obstacles[static_cast<size_t>(kind)];
  }
  [[nodiscard]] const std::optional<std::string>& obstacle(DeviceKind kind) const {
    return obstacles[static_cast<size_t>(kind)];
  }
  /// Keeps the first reason.
  void block(DeviceKind kind, const std::string& reason) {
    if (!obstacle(kind)) obstacle(kind) = reason;
  }
  void block(const std::string& reason) {
    block(DeviceKind::cuda, reason);
    block(DeviceKind::cpu, reason);
  }

  [[nodiscard]] bool is_kernel() const { return !host && !variable; }

  size_t id = 0;  ///< unique in the library
  std::string symbol;
  size_t module = 0;          ///< among those of a code image
  std::string name;           ///< as C++ code would write it
  std::string function_type;  ///< C++ for the type of its address
  std::string file;
  int line = 0;
  std::vector<ParameterInfo> parameters;
  size_t parameter_count = 0;  ///< by the PTX: DWARF leaves out large and __grid_constant__ structs
  bool host = false;
  bool variable = false;
  bool self_contained = false;       ///< see KP_FUNCTION_SELF_CONTAINED
  ParameterInfo result;              ///< of a host function, or the variable's type
  bool uses_variables = false;       ///< see KP_FUNCTION_USES_VARIABLES
  bool childless = false;            ///< see KP_FUNCTION_CHILDLESS
  bool unlisted = false;             ///< see KP_FUNCTION_UNLISTED
  bool check_build = false;          ///< see KP_FUNCTION_CHECK_BUILD
  bool external = false;             ///< of a variable: whether it has external linkage
  std::string listed_name;           ///< of a variable whose name another source has too
  std::set<std::string> users;       ///< of a variable: the symbols of the functions that reach it
  std::vector<std::string> aliases;  ///< see kp_details
  std::vector<DefaultArguments> defaults;  ///< from each declaration that may be its own
  RequiredSizes required;
  uint32_t max_threads = 0;
  uint32_t static_shared = 0;
  std::array<std::optional<std::string>, 2> obstacles;
};

/// What a variable of the source with this index is called in every build of the sources.
inline std::string variable_key(size_t source, const std::string& name) {
  return source == 0 ? name : std::to_string(source) + ":" + name;
}

/// A static variable of a device function, which no stub can name.
struct LocalStatic {
  std::string name;  ///< as local_static_name gives it
  uint64_t size = 0;
  std::array<std::string, 2> symbols;  ///< by DeviceKind; empty unless that target's code has it
};

/// One source file, and what the compilers have told of it.
struct Unit {
  /// Whether a file that debug information names is the user's.
  [[nodiscard]] bool owns(const std::string& path, const Workspace& workspace) const;

  /// The same, as Tokens asks it: the user's path, or "".
  [[nodiscard]] std::string own_path(const std::string& path, const Workspace& workspace) const;

  size_t index = 0;
  std::string source;
  /// Not CUDA for a source that only the host compiler sees.
  FileKind language = FileKind::cuda;
  std::string object;  ///< of such a source that needs no stub, for both targets
  std::vector<KernelInfo> kernels;
  std::vector<LocalStatic> statics;
  std::vector<DefaultArguments> templates;  ///< of kernels
  FilesRead files;
  std::string toolkit_version;
  bool calls_device_runtime = false;
};

}  // namespace kp
