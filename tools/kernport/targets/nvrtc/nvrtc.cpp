#include "targets/nvrtc/nvrtc.hpp"

#include <malloc.h>
#include <nvrtc.h>

#include <memory>
#include <nlohmann/json.hpp>

#include "support/huge_pages.hpp"
#include "support/opened_library.hpp"

// NOLINTNEXTLINE(bugprone-macro-parentheses)
#define NVRTC(function) library.find<decltype(function)>(#function)

namespace kp {
namespace {

/// Leaves huge pages free in this thread's heap. A small compile would otherwise spend a tenth of
/// its time on the page faults of NVRTC's many allocations.
void prepare_heap() {
  constexpr int size = 40 << 20;
  mallopt(M_MMAP_MAX, 0);
  mallopt(M_TRIM_THRESHOLD, 2 * size);
  const auto block = std::make_unique_for_overwrite<std::byte[]>(size);
  prefer_huge_pages(block.get(), size);
}

/// The process is about to end, so the program is not destroyed.
NvrtcCompile::Output compile(const fs::path& file, const NvrtcCompile::Input& input) try {
  const OpenedLibrary library(file);
  prepare_heap();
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
} catch (const Error& error) {
  return {.log = error.what()};
}

}  // namespace

// NOLINTNEXTLINE(misc-use-internal-linkage)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(NvrtcCompile::Output, compiled, log, architectures, ptx, cubin,
                                   instances)

NvrtcCompile::NvrtcCompile(const fs::path& library, const Input& input)
    : task_([&] {
        std::string bytes;
        nlohmann::json::to_cbor(compile(library, input), bytes);
        return bytes;
      }) {}

NvrtcCompile::Output NvrtcCompile::get() const {
  const std::string bytes = task_.get();
  if (bytes.empty()) return {.log = "NVRTC was stopped"};
  return nlohmann::json::from_cbor(bytes).get<Output>();
}

}  // namespace kp
