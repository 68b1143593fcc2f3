#include <functional>

#include "cache/cache_writer.hpp"
#include "cache/upkeep.hpp"
#include "commands/commands.hpp"
#include "cuda/system.hpp"
#include "model/devices.hpp"
#include "support/error.hpp"
#include "support/text.hpp"
#include "toolchain/loader.hpp"
#include "toolchain/toolchain.hpp"

namespace kp::commands {
namespace {

void report(const char* item, const char* state, const std::string& text) {
  fmt::print("{:<8} {:<8} {}\n", item, state, text);
}

/// Reports what `find` says, or why it failed.
bool check(const char* item, const std::function<std::string()>& find) {
  try {
    report(item, "ok", find());
    return true;
  } catch (const std::exception& error) {
    report(item, "PROBLEM", error.what());
    return false;
  }
}

/// The program's path, and the first line of its version that has `word` in it.
std::string version_of(const std::optional<fs::path>& program, std::string_view word,
                       const char* remedy) {
  if (!program) fail(KP_COMPILE_ERROR, "not found. {}", remedy);
  const ProcessResult result = run_process({*program, "--version"});
  if (result.status != 0) fail(KP_COMPILE_ERROR, "{} does not run. {}", program->string(), remedy);
  for (const std::string& line : split(result.output, "\n")) {
    if (line.find(word) != std::string::npos) return fmt::format("{}: {}", program->string(), line);
  }
  return program->string();
}

void report_gpus() {
  CudaSystem system;
  try {
    system = query_cuda_system();
  } catch (const Error& error) {
    report("driver", "PROBLEM", error.what());
    return;
  }
  if (system.driver.empty()) {
    report("driver", "missing", "To use a GPU, install NVIDIA's driver, version 580 or later.");
  } else {
    report("driver", "ok", "supports CUDA " + system.driver);
  }
  if (system.gpus.empty()) {
    report("gpu", "missing",
           "If there is one, check nvidia-smi and CUDA_VISIBLE_DEVICES, and start a container with "
           "--gpus all.");
  }
  for (const Gpu& gpu : system.gpus) {
    report("gpu", "ok", fmt::format("cuda:{}, {}, {}", gpu.index, gpu.name, gpu.architecture));
  }
}

std::string device_in_use() {
  kp_device device = 0;
  check_loader(kp_device_current(&device));
  return fmt::format("kernels run on {} ({})", loader_text(kp_device_kind, device),
                     loader_text(kp_device_name, device));
}

std::string cache_state() {
  const CacheWriter cache;
  cache.prepare();
  const CacheUsage usage = cache_usage(cache.folder());
  return fmt::format("{}: {} in {}", cache.folder().string(), counted(usage.bytes, "byte"),
                     counted(usage.libraries, "build"));
}

}  // namespace

bool doctor() {
  constexpr const char* binutils = "Install binutils (apt-get install binutils).";
  report_gpus();
  bool well = check("device", device_in_use);
  well &= check("nvcc", [] { return version_of(find_nvcc(own_prefix()), "release", nvcc_remedy); });
  well &= check("g++", [] { return version_of(find_program("g++"), "", host_compiler_remedy); });
  well &= check("ld", [&] { return version_of(find_program("ld"), "", binutils); });
  well &= check("objcopy", [&] { return version_of(find_program("objcopy"), "", binutils); });
  well &= check("cache", cache_state);
  return well;
}

}  // namespace kp::commands
