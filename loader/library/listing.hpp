#pragma once

#include <memory>
#include <optional>

#include "call/launcher.hpp"
#include "support/mapped_memory.hpp"

namespace kp {

/// Where the code of a kernel or a variable is: behind stubs, or in a code image.
class Entry {
 public:
  struct Symbol {
    std::string name;
    size_t module;  ///< among the image's
  };

  Entry() = default;
  Entry(const Entry&) = delete;
  Entry& operator=(const Entry&) = delete;
  virtual ~Entry() = default;

  /// Why it cannot run on this kind of device, or none if it can.
  [[nodiscard]] virtual std::optional<std::string> obstacle(DeviceKind kind) const = 0;
  [[nodiscard]] virtual std::unique_ptr<Launcher> launcher(const Signature& signature,
                                                           Device& device) const = 0;
  /// Null unless it is in a code image.
  [[nodiscard]] virtual const Symbol* symbol() const { return nullptr; }
};

/// What a library holds.
struct Listing {
  struct Item {
    Signature signature;
    std::unique_ptr<Entry> entry;
  };

  std::vector<Item> kernels;
  std::vector<Item> variables;
  std::vector<const Type*> types;  ///< further ones, for the host to know
  Provenance provenance;
};

/// Reads and checks a kernel library's own description, which must outlive the result.
Listing list_stubs(const kp_module* given, MappedMemory memory);

}  // namespace kp
