#include "targets/nvrtc/nvrtc.hpp"

#include <nvrtc.h>

#include <memory>
#include <nlohmann/json.hpp>

#include "support/opened_library.hpp"
#include "targets/nvrtc/heap.hpp"

// NOLINTNEXTLINE(bugprone-macro-parentheses)
#define NVRTC(function) library.find<decltype(function)>(#function)

namespace kp {
namespace {

/// The process is about to end, so the program is not destroyed.
NvrtcCompile::Output compile(const OpenedLibrary& library, const NvrtcCompile::Input& input) {
  std::error_code removed;
  fs::current_path(input.folder, removed);
  nvrtcProgram program = nullptr;
  std::vector<const char*> names;
  std::vector<const char*> texts;
  for (const auto& [name, text] : input.headers) {
    names.push_back(name.c_str());
    texts.push_back(text.c_str());
  }
  NVRTC(nvrtcCreateProgram)(&program, input.text.c_str(), input.name.c_str(),
                            static_cast<int>(names.size()), texts.data(), names.data());
  for (const std::string& instance : input.instances)
    NVRTC(nvrtcAddNameExpression)(program, instance.c_str());
  std::vector<const char*> words{"-w"};
  // Its own cache, which came with 12.9, would start the driver.
  int major = 0;
  int minor = 0;
  NVRTC(nvrtcVersion)(&major, &minor);
  if (std::pair(major, minor) >= std::pair(12, 9)) words.push_back("--no-cache");
  for (const std::string& flag : input.flags) words.push_back(flag.c_str());

  const auto read = [&](auto* measure, auto* copy) {
    size_t size = 0;
    measure(program, &size);
    std::string bytes(size, '\0');
    if (size > 0) copy(program, bytes.data());
    return bytes;
  };
  const auto read_text = [&](auto* measure, auto* copy) {
    const std::string bytes = read(measure, copy);
    return bytes.substr(0, bytes.find('\0'));
  };
  if (NVRTC(nvrtcCompileProgram)(program, static_cast<int>(words.size()), words.data()) !=
      NVRTC_SUCCESS) {
    int count = 0;
    NVRTC(nvrtcGetNumSupportedArchs)(&count);
    std::vector<int> offered(static_cast<size_t>(count));
    NVRTC(nvrtcGetSupportedArchs)(offered.data());
    return {.log = read_text(NVRTC(nvrtcGetProgramLogSize), NVRTC(nvrtcGetProgramLog)),
            .architectures = offered};
  }

  NvrtcCompile::Output output{.compiled = true,
                              .ptx = read_text(NVRTC(nvrtcGetPTXSize), NVRTC(nvrtcGetPTX)),
                              .cubin = read(NVRTC(nvrtcGetCUBINSize), NVRTC(nvrtcGetCUBIN))};
  for (const std::string& instance : input.instances) {
    const char* symbol = "";
    NVRTC(nvrtcGetLoweredName)(program, instance.c_str(), &symbol);
    output.instances.emplace_back(symbol);
  }
  return output;
}

}  // namespace

// NOLINTBEGIN(misc-use-internal-linkage)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(NvrtcCompile::Input, name, text, flags, instances, headers,
                                   folder)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(NvrtcCompile::Output, compiled, log, architectures, ptx, cubin,
                                   instances)
// NOLINTEND(misc-use-internal-linkage)

namespace {

std::string as_bytes(const nlohmann::json& value) {
  std::string bytes;
  nlohmann::json::to_cbor(value, bytes);
  return bytes;
}

std::unique_ptr<ForkedTask> start_task(const fs::path& file) {
  return std::make_unique<ForkedTask>([&](const ForkedTask::Receive& receive) {
    try {
      prepare_heap();
      const OpenedLibrary library(file);
      return as_bytes(compile(library, nlohmann::json::from_cbor(receive())));
    } catch (const Error& error) {
      return as_bytes(NvrtcCompile::Output{.log = error.what()});
    }
  });
}

/// By their library. Being made after main has begun, it ends before ForkedTask::reap runs.
auto& tasks_ahead() {
  static std::multimap<fs::path, std::unique_ptr<ForkedTask>> tasks;
  return tasks;
}

}  // namespace

void NvrtcCompile::start_ahead(const fs::path& library) {
  tasks_ahead().emplace(library, start_task(library));
}

NvrtcCompile::NvrtcCompile(const fs::path& library, const Input& input) {
  auto ready = tasks_ahead().extract(library);
  task_ = ready ? std::move(ready.mapped()) : start_task(library);
  task_->give(as_bytes(input));
}

NvrtcCompile::Output NvrtcCompile::get() const {
  const std::string bytes = task_->get();
  if (bytes.empty()) return {.log = "NVRTC was stopped"};
  return nlohmann::json::from_cbor(bytes).get<Output>();
}

}  // namespace kp
