#include "backends/cpu/cpu_code.hpp"

#include <elf.h>

#include "backends/cpu/runtime/runtime.hpp"
#include "cuda/errors.hpp"
#include "model/fatbin.hpp"
#include "support/elf_check.hpp"
#include "support/error.hpp"

namespace kp {
namespace {

ReadyKernel ready_on_cpu(const engine::Kernel& kernel) {
  if (!kernel.obstacle.empty())
    fail(KP_LAUNCH_ERROR, "{} cannot run on the CPU: {}", kernel.name, kernel.obstacle);
  const Limits limits = declared_limits(kernel.max_threads, kernel.static_shared);
  return {const_cast<engine::Kernel*>(&kernel), limits, limits.threads, kernel.local_bytes};
}

std::string ptx_in(const std::string& image) {
  if (image.starts_with(fatbin_magic)) return Fatbin(image).ptx_for_cpu();
  return image.starts_with(ELFMAG) ? "" : image.substr(0, image.find('\0'));
}

class CpuModule final : public Module {
 public:
  CpuModule(const std::string& image, std::string name) : name_(std::move(name)) {
    try {
      if (std::string text = ptx_in(image); !text.empty())
        program_.emplace(std::vector{std::move(text)});
    } catch (const Error& error) {
      absence_ = fmt::format("its PTX cannot be read: {}", error.what());
    }
  }

  std::optional<std::string> obstacle(const std::string& symbol) override {
    if (!program_) return absence_;
    if (const engine::Kernel* kernel = program_->kernel(symbol))
      return kernel->obstacle.empty() ? std::nullopt : std::optional(kernel->obstacle);
    if (program_->variable(symbol).data()) return std::nullopt;
    return "only the image's machine code has it, and not its PTX";
  }

  ReadyKernel kernel(const std::string& symbol, std::span<const size_t> parameter_sizes,
                     uint32_t /*launch_bounds*/) override {
    const engine::Kernel* found = program_ ? program_->kernel(symbol) : nullptr;
    if (!found || !std::ranges::equal(found->parameters, parameter_sizes, {},
                                      &engine::Kernel::Parameter::size))
      refuse(symbol);
    return ready_on_cpu(*found);
  }

  void* variable(const std::string& symbol, size_t size) override {
    const auto found = program_ ? program_->variable(symbol) : std::span<std::byte>();
    if (found.size() != size) refuse(symbol);
    return found.data();
  }

 private:
  [[noreturn]] void refuse(const std::string& symbol) const {
    fail(KP_LIBRARY_ERROR,
         "{} declares {} differently in its PTX than for its other architectures. Build it for "
         "compute_80 alone.",
         name_, symbol);
  }

  std::string name_;
  std::optional<engine::Program> program_;
  std::string absence_ =
      "its code image has machine code for a GPU, and no PTX. Build it with -arch=compute_80, or "
      "load its source.";
};

}  // namespace

ReadyKernel prepare_cpu_stub(const kp_function& function) {
  if ((function.flags & KP_FUNCTION_PTX_ON_CPU) == 0 || !function.cpu.resolve) {
    const Limits limits = declared_limits(function.max_threads, function.static_shared);
    return {nullptr, limits, limits.threads};
  }
  void* code = nullptr;
  if (const int32_t status = function.cpu.resolve(&code); status != 0) {
    fail_cuda(static_cast<cudaError_t>(status), fmt::format("loading {}", function.name),
              KP_LIBRARY_ERROR);
  }
  return ready_on_cpu(*runtime::kernel_of(code));
}

std::unique_ptr<Module> load_cpu_module(const std::string& image, const std::string& name) {
  return std::make_unique<CpuModule>(image, name);
}

}  // namespace kp
