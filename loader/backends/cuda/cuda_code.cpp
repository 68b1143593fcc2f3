#include "backends/cuda/cuda_code.hpp"

#include "cuda/errors.hpp"
#include "support/error.hpp"
#include "support/text.hpp"

namespace kp {
namespace {

uint32_t attribute(CUfunction function, CUfunction_attribute which) {
  int value = 0;
  check_cuda(Driver::get().function_get_attribute(&value, which, function),
             "reading a kernel's limits");
  return static_cast<uint32_t>(value);
}

/// With a null `code`, nothing is known but the declared limits and the GPU's.
ReadyKernel make_ready(const Gpu& gpu, CUfunction code, const Limits& declared) {
  ReadyKernel kernel{code, declared, declared.threads};
  Limits& limits = kernel.limits;
  limits.shared = static_cast<uint32_t>(gpu.properties.max_shared);
  if (!gpu.properties.clusters) limits.cluster = 0;
  if (!code) return kernel;

  limits.threads = attribute(code, CU_FUNC_ATTRIBUTE_MAX_THREADS_PER_BLOCK);
  limits.registers = attribute(code, CU_FUNC_ATTRIBUTE_NUM_REGS);
  limits.static_shared = attribute(code, CU_FUNC_ATTRIBUTE_SHARED_SIZE_BYTES);
  kernel.local_memory = attribute(code, CU_FUNC_ATTRIBUTE_LOCAL_SIZE_BYTES);
  kernel.constant_memory = attribute(code, CU_FUNC_ATTRIBUTE_CONST_SIZE_BYTES);
  if (gpu.properties.clusters) {
    limits.forms_clusters = true;
    limits.needs_cluster = attribute(code, CU_FUNC_ATTRIBUTE_CLUSTER_SIZE_MUST_BE_SET) != 0;
    limits.required.cluster = {attribute(code, CU_FUNC_ATTRIBUTE_REQUIRED_CLUSTER_WIDTH),
                               attribute(code, CU_FUNC_ATTRIBUTE_REQUIRED_CLUSTER_HEIGHT),
                               attribute(code, CU_FUNC_ATTRIBUTE_REQUIRED_CLUSTER_DEPTH)};
  }
  // More than 48 KiB needs this opt-in. It is only a ceiling, and reserves nothing.
  check_cuda(
      Driver::get().function_set_attribute(code, CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES,
                                           static_cast<int>(limits.shared - limits.static_shared)),
      "allowing a kernel all of the shared memory");
  int grid = 0;
  int block = 0;
  if (Driver::get().best_block(&grid, &block, code, nullptr, 0, 0) == CUDA_SUCCESS) {
    kernel.best_block = static_cast<uint32_t>(block);
  }
  return kernel;
}

/// `log` is what the driver's compiler said.
void check_code(int code, const Gpu& gpu, const std::string& name, const Provenance& provenance,
                std::string_view log = "") {
  const auto status = static_cast<cudaError_t>(code);
  if (status == cudaSuccess) return;
  const std::string said = log.empty() ? "" : fmt::format("\n{}", trim(log));
  const std::string toolkit = provenance.toolkit.empty() ? "" : " with CUDA " + provenance.toolkit;
  if (status == cudaErrorUnsupportedPtxVersion) {
    fail(KP_LIBRARY_ERROR,
         "{} has PTX that was built{} for a later driver than this one, which is for CUDA {}. "
         "Update the driver, or build it again with --arch {}.{}",
         name, toolkit, driver_version(), gpu.architecture, said);
  }
  if (status == cudaErrorInsufficientDriver) {
    fail(KP_LIBRARY_ERROR,
         "{} was built{}, whose runtime needs a later driver than this one, which is for CUDA {}. "
         "Update the driver, or build it again with an older toolkit.",
         name, toolkit, driver_version());
  }
  // To the driver, PTX for a later GPU is merely invalid.
  if (status == cudaErrorNoKernelImageForDevice ||
      (status == cudaErrorInvalidPtx && log.find(".target") != std::string_view::npos &&
       log.find("higher") != std::string_view::npos)) {
    fail(KP_LIBRARY_ERROR,
         "{0} was built for {1}{2}, and cannot run on {3}, which is {4} with a CUDA {5} driver. "
         "Build it again with --arch {4}.",
         name, provenance.architectures.empty() ? "another GPU" : provenance.architectures, toolkit,
         gpu.name, gpu.architecture, driver_version());
  }
  fail_cuda(status, fmt::format("loading {}{}", name, said), KP_LIBRARY_ERROR);
}

class CudaModule final : public Module {
 public:
  CudaModule(const Gpu& gpu, Context& context, const std::string& image, std::string name,
             Provenance provenance)
      : gpu_(gpu), context_(context), name_(std::move(name)), provenance_(std::move(provenance)) {
    std::array<char, 4096> log{};
    std::array options{CU_JIT_ERROR_LOG_BUFFER, CU_JIT_ERROR_LOG_BUFFER_SIZE_BYTES};
    // NOLINTNEXTLINE(performance-no-int-to-ptr): the driver takes a number as a pointer
    std::array<void*, 2> values{log.data(), reinterpret_cast<void*>(log.size() - 1)};
    const RelaxedScope scope(context_);
    const CUresult status = Driver::get().module_load(&module_, image.c_str(), options.size(),
                                                      options.data(), values.data());
    check_code(status, gpu_, name_, provenance_, log.data());
  }

  ~CudaModule() override {
    release_quietly(context_, [this] { Driver::get().module_unload(module_); });
  }

  ReadyKernel kernel(const std::string& symbol, std::span<const size_t> parameter_sizes,
                     uint32_t launch_bounds) override {
    const RelaxedScope scope(context_);
    CUfunction code = nullptr;
    check(Driver::get().module_function(&code, module_, symbol.c_str()), symbol);
    const auto ask = Driver::get().function_parameter;
    for (size_t index = 0; ask && index < parameter_sizes.size(); ++index) {
      size_t offset = 0;
      size_t size = 0;
      const CUresult status = ask(code, index, &offset, &size);
      if (status != CUDA_ERROR_INVALID_VALUE) check(status, symbol);
      if (size != parameter_sizes[index]) refuse_size(symbol);
    }
    return make_ready(gpu_, code, declared_limits(launch_bounds, 0));
  }

  void* variable(const std::string& symbol, size_t size) override {
    const RelaxedScope scope(context_);
    CUdeviceptr address = 0;
    size_t actual = 0;
    check(Driver::get().module_variable(&address, &actual, module_, symbol.c_str()), symbol);
    if (actual != size) refuse_size(symbol);
    return reinterpret_cast<void*>(address);  // NOLINT(performance-no-int-to-ptr)
  }

 private:
  void check(CUresult status, const std::string& symbol) const {
    check_code(status, gpu_, fmt::format("{} of {}", symbol, name_), provenance_);
  }

  [[noreturn]] void refuse_size(const std::string& symbol) const {
    fail(KP_LIBRARY_ERROR,
         "{0} declares {1} differently for {2} than for its other architectures. Build it for {2} "
         "alone.",
         name_, symbol, gpu_.architecture);
  }

  const Gpu& gpu_;
  Context& context_;
  std::string name_;
  Provenance provenance_;
  CUmodule module_ = nullptr;
};

}  // namespace

ReadyKernel prepare_cuda_stub(const Gpu& gpu, Context& context, const kp_function& function,
                              const Provenance& provenance) {
  const Limits declared = declared_limits(function.max_threads, function.static_shared);
  if (!function.cuda.resolve) return make_ready(gpu, nullptr, declared);
  const RelaxedScope scope(context);
  void* code = nullptr;
  check_code(function.cuda.resolve(&code), gpu, function.name, provenance);
  return make_ready(gpu, static_cast<CUfunction>(code), declared);
}

std::unique_ptr<Module> load_cuda_module(const Gpu& gpu, Context& context, const std::string& image,
                                         const std::string& name, const Provenance& provenance) {
  return std::make_unique<CudaModule>(gpu, context, image, name, provenance);
}

}  // namespace kp
