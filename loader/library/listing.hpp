#pragma once

#include <memory>
#include <optional>

#include <variant>

#include "device/code.hpp"
#include "model/devices.hpp"
#include "model/signature.hpp"
#include "support/mapped_memory.hpp"

namespace kp {

class CodeImage;

/// A kernel or a variable in a code image.
struct ImageSymbol {
  CodeImage* image;
  std::string name;
  size_t module;  ///< among the image's
  uint32_t launch_bounds;
};

/// Where the code of a kernel or a variable is: behind a library's stubs, or in a code image.
using CodePlace = std::variant<const kp_function*, ImageSymbol>;

/// What a library holds.
struct Listing {
  struct Item {
    Signature signature;
    CodePlace place;
  };

  std::vector<Item> kernels;
  std::vector<Item> variables;
  std::vector<const Type*> types;  ///< further ones, for the host to know
  Provenance provenance;
};

/// Reads and checks a kernel library's own description, which must outlive the result.
Listing list_stubs(const kp_module* given, MappedMemory memory);

inline const kp_entry& entry_for(const kp_function& function, DeviceKind kind) {
  return kind == DeviceKind::cuda ? function.cuda : function.cpu;
}
/// Why the code cannot run on this kind of device, or none if it can.
std::optional<std::string> obstacle_of(const CodePlace& place, DeviceKind kind);

}  // namespace kp
