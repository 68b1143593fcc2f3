#pragma once

#include <optional>
#include <span>
#include <string>

#include "backends/cpu/engine/program.hpp"
#include "backends/cpu/runtime/object.hpp"
#include "checking/pointer_table.hpp"

/// The kernels and variables that nvcc's host code registers.
namespace kp::runtime {

class Binary;

/// A kernel. Its handle is the address of its host function.
class Function final : public Object {
 public:
  static constexpr cudaError_t invalid = cudaErrorInvalidResourceHandle;

  /// What cudaFuncSetAttribute changes.
  struct Settings {
    std::optional<uint32_t> max_dynamic_shared;
    int carveout = cudaSharedmemCarveoutDefault;
  };

  Function(const void* host_address, std::shared_ptr<Binary> binary, size_t module,
           std::string symbol);
  /// For a kernel that device code asks about. Its handle is its own address.
  explicit Function(const engine::Kernel& kernel) : Object(this), module_(0), kernel_(&kernel) {}

  /// The first call reads its PTX, and lets go of the lock meanwhile.
  const engine::Kernel& kernel();
  /// What its PTX was compiled for, such as 80.
  int architecture();
  [[nodiscard]] const std::string& symbol() const { return symbol_; }
  /// Whether the table of a check build has it.
  [[nodiscard]] bool is_listed() const;
  [[nodiscard]] const std::vector<checking::ListedPointer>& pointers() const;
  void on_reset() override { settings = {}; }

  Settings settings;

 private:
  std::shared_ptr<Binary> binary_;
  size_t module_;
  std::string symbol_;
  const engine::Kernel* kernel_ = nullptr;
  mutable std::optional<std::vector<checking::ListedPointer>> pointers_;
};

/// Refuses anything but a kernel's host address.
std::shared_ptr<Function> find_kernel(const void* host_address);

/// The bytes of the variable that host code knows by this address. May let go of the lock.
std::span<std::byte> find_variable(const void* symbol);

struct VariableBytes {
  std::span<std::byte> bytes;
  bool is_managed;
};

/// The registered variable that holds this device address.
std::optional<VariableBytes> variable_at(const void* address);

/// Whether any code has registered a __managed__ variable.
bool has_managed_variables();
void mark_managed_variables_written();

}  // namespace kp::runtime
