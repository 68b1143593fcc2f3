#pragma once

#include <boost/container/small_vector.hpp>
#include <string>
#include <vector>

#include "model/devices.hpp"
#include "model/launch_limits.hpp"
#include "model/templates.hpp"

namespace kp {

/// Holds the arguments of all but the largest kernels without the heap.
template <class T>
using PerArgument = boost::container::small_vector<T, 48>;

struct Parameter {
  [[nodiscard]] size_t size() const { return type ? type->size : 0; }
  [[nodiscard]] size_t value_offset() const { return offset + (by_address ? sizeof(uint64_t) : 0); }

  std::string name;
  std::string spelling;
  const Type* type = nullptr;  ///< null only in a kernel that runs nowhere
  bool by_address = false;
  size_t offset = 0;  ///< in a Frame: of its value, or of the address that its value follows
  bool is_packed = false;
  bool goes_by_name = false;  ///< whether it has a name that no other, and no launch option, has
};

/// Whether bindings keep the name for a launch option.
bool is_launch_option(std::string_view name);

/// Whether a value of this type reaches a stub by address.
inline bool goes_by_address(const Type& type) {
  return type.kind == Kind::complex || type.kind == Kind::array || type.kind == Kind::record ||
         type.kind == Kind::opaque || type.kind == Kind::unknown ||
         (type.is_real() && type.size <= 2);
}

/// The KP_VALUE_ tag that 8 bytes stand for in a packed launch; KP_VALUE_OTHER if the type has no
/// such form.
uint32_t packed_tag(const Type& type);

/// One number or pointer of a packed launch: a parameter, or a part of one.
struct Slot {
  const Type* type;
  uint32_t tag;
  uint32_t offset;  ///< of its value in a Frame
  uint32_t parameter;
};

struct Signature {
  explicit Signature(std::string function_name) : name(std::move(function_name)) {}

  /// Adds a parameter. Only a kernel that is not `callable` may have one that cannot be passed.
  void add(Parameter parameter, bool callable);

  /// Such as "vadd(const float* a, int n)".
  [[nodiscard]] std::string text() const;
  /// Such as "vadd(const float*, int)".
  [[nodiscard]] std::string text_without_names() const;

  /// Of a template, which has no types and runs nowhere: such as "template <class T>". Else empty.
  [[nodiscard]] std::string_view template_head() const {
    return !aliases.empty() && aliases[0].starts_with(template_keyword)
               ? std::string_view(aliases[0])
               : "";
  }
  [[nodiscard]] bool has_types() const;
  /// Whether the same frame serves both; and whether the same names lead to it too.
  [[nodiscard]] bool has_types_of(const Signature& other) const;
  [[nodiscard]] bool is_called_like(const Signature& other) const;
  [[nodiscard]] kp_default default_for(DeviceKind kind) const {
    return kind == DeviceKind::cuda ? cuda_default : cpu_default;
  }
  /// Whether the parameter may be left out. No default argument is evaluated.
  [[nodiscard]] bool has_default(size_t index) const {
    const kp_default ask = cuda_default ? cuda_default : cpu_default;
    return tells_defaults && ask && ask(static_cast<uint32_t>(index), nullptr) != 0;
  }
  /// Readies a frame's memory for the values that go by address.
  void lay_out(std::byte* frame) const;

  std::string name;
  std::vector<Parameter> parameters;
  std::vector<Slot> slots;
  bool has_addressed = false;  ///< whether a parameter goes by address
  bool is_packed = true;       ///< whether every parameter has its slots
  size_t frame_size = 0;
  bool host = false;
  bool self_contained = false;
  bool uses_variables = false;
  bool recordable = false;
  bool childless = false;       ///< see KP_FUNCTION_CHILDLESS
  bool forwards = false;        ///< see KP_FUNCTION_FORWARDS
  bool read_only = false;       ///< of a variable
  bool unlisted = false;        ///< see KP_FUNCTION_UNLISTED
  bool check_build = false;     ///< see KP_FUNCTION_CHECK_BUILD
  bool tells_defaults = false;  ///< see KP_FUNCTION_TELLS_DEFAULTS
  RequiredSizes required;
  std::vector<std::string> aliases;   ///< see kp_details
  kp_default cuda_default = nullptr;  ///< these two are valid while the library's code is loaded
  kp_default cpu_default = nullptr;
  Parameter result;  ///< of a host function; it has no type if there is no value
};

}  // namespace kp
