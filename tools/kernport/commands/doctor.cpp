#include <functional>

#include "cache/cache_writer.hpp"
#include "cache/upkeep.hpp"
#include "commands/commands.hpp"
#include "cuda/driver.hpp"
#include "cuda/system.hpp"
#include "model/devices.hpp"
#include "support/error.hpp"
#include "support/text.hpp"
#include "toolchain/loader.hpp"
#include "toolchain/workspace.hpp"

namespace kp::commands {
namespace {

void report(std::string_view item, const char* state, const std::string& text) {
  fmt::print("{:<8} {:<8} {}\n", item, state, text);
}

/// Reports what `find` says, or why it failed.
bool check(std::string_view item, const std::function<std::string()>& find) {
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
    report(
        "driver", "missing",
        fmt::format("To use a GPU, install NVIDIA's driver, version {} or later.", oldest_driver));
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
  check_loader(LOADER(kp_device_current)(&device));
  return fmt::format("kernels run on {} ({})", loader_text(LOADER(kp_device_kind), device),
                     loader_text(LOADER(kp_device_name), device));
}

std::string cache_state() {
  const CacheWriter cache;
  cache.prepare();
  const CacheUsage usage = cache_usage(cache.folder());
  return fmt::format("{}: {} in {}", cache.folder().string(), counted(usage.bytes, "byte"),
                     counted(usage.libraries, "build"));
}

/// Loads it as any host does, runs it on the device in use, and checks its result.
std::string run_trial(const fs::path& folder, bool from_file) {
  const std::string kernel =
      "__global__ void square(int* x) { x[threadIdx.x] = threadIdx.x * threadIdx.x; }\n";
  const fs::path file = folder / "trial.cu";
  const char* path = file.c_str();
  write_file(file, "#include <cmath>\n#include <cstdio>\n" + kernel);
  kp_library library = 0;
  kp_kernel square = 0;
  kp_buffer buffer = 0;
  constexpr int64_t threads = 4;
  std::array<int32_t, threads> squares{};
  check_loader(from_file ? LOADER(kp_library_load)(&path, 1, nullptr, 0, &library)
                         : LOADER(kp_library_compile)(kernel.c_str(), nullptr, 0, &library));
  check_loader(LOADER(kp_kernel_find)(library, "square", &square));
  check_loader(LOADER(kp_buffer_create)(KP_INT32, &threads, 1, KP_BUFFER_ZEROED, &buffer));
  const kp_launch_options options{.struct_size = sizeof options, .threads = {1, {threads}}};
  const kp_value argument{KP_VALUE_BUFFER, 0, {.bits = buffer}};
  check_loader(LOADER(kp_kernel_launch)(square, &options, &argument, 1));
  check_loader(LOADER(kp_buffer_read)(buffer, KP_INT32, squares.data(), sizeof squares));
  if (squares != std::array{0, 1, 4, 9}) fail(KP_DEVICE_ERROR, "a kernel gave a wrong result");
  return "; it built a kernel, which ran";
}

/// NVRTC is enough for kernels, so with it the other programs may be missing.
bool check_compilers() {
  constexpr const char* binutils = "Install binutils (apt-get install binutils).";
  const TemporaryFolder folder;
  setenv("KERNPORT_CACHE_DIR", (folder.path() / "cache").c_str(), 1);
  const auto nvrtc = find_nvrtc(own_prefix());
  const auto nvcc = find_nvcc(own_prefix());
  const std::string host = host_compiler_name(environment("NVCC_CCBIN"));
  const bool has_both = nvcc && find_program(host);
  bool well = true;
  const auto check_program = [&](const std::string& name, const std::optional<fs::path>& program,
                                 const char* remedy, const std::function<std::string()>& describe) {
    if (program || has_both || !nvrtc) {
      well &= check(name, describe);
    } else {
      report(name, "missing",
             fmt::format("Only host code and `kernport build` need it. {}", remedy));
    }
  };
  const auto check_tool = [&](const std::string& name, const char* remedy) {
    const auto program = find_program(name);
    check_program(fs::path(name).filename(), program, remedy,
                  [&] { return version_of(program, "", remedy); });
  };
  if (nvcc && !has_both) {
    report("nvcc", "idle", fmt::format("{} needs {}", nvcc->string(), host));
  } else {
    check_program("nvcc", nvcc, nvcc_remedy, [&] {
      const std::string version = version_of(nvcc, "release", nvcc_remedy);
      return version + run_trial(folder.path(), true);
    });
  }
  check_tool(host, host_compiler_remedy);
  check_tool("ld", binutils);
  check_tool("objcopy", binutils);
  if (!nvrtc) {
    report("nvrtc", "missing", "Inline source builds many times as fast with it.");
    return well;
  }
  return check("nvrtc", [&] { return nvrtc->string() + run_trial(folder.path(), !has_both); }) &&
         well;
}

}  // namespace

bool doctor() {
  report_gpus();
  bool well = check("device", device_in_use);
  well &= check("cache", cache_state);
  return check_compilers() && well;
}

}  // namespace kp::commands
