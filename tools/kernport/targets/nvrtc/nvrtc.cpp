#include "targets/nvrtc/nvrtc.hpp"

#include <malloc.h>
#include <nvrtc.h>

#include <memory>

#include "support/huge_pages.hpp"

// NOLINTNEXTLINE(bugprone-macro-parentheses)
#define NVRTC(function) library_.find<decltype(function)>(#function)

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

}  // namespace

std::optional<Nvrtc::Output> Nvrtc::compile(const std::string& name, const std::string& text,
                                            const Strings& flags, const Strings& instances) const {
  prepare_heap();
  nvrtcProgram program = nullptr;
  if (NVRTC(nvrtcCreateProgram)(&program, text.c_str(), name.c_str(), 0, nullptr, nullptr) !=
      NVRTC_SUCCESS)
    return std::nullopt;
  const std::unique_ptr<nvrtcProgram, decltype(&nvrtcDestroyProgram)> owner(
      &program, NVRTC(nvrtcDestroyProgram));
  for (const std::string& instance : instances)
    NVRTC(nvrtcAddNameExpression)(program, instance.c_str());
  // Its own cache would start the driver.
  std::vector<const char*> words{"--no-cache", "-w"};
  for (const std::string& flag : flags) words.push_back(flag.c_str());
  if (NVRTC(nvrtcCompileProgram)(program, static_cast<int>(words.size()), words.data()) !=
      NVRTC_SUCCESS)
    return std::nullopt;

  const auto read = [&](auto* measure, auto* copy) {
    size_t size = 0;
    measure(program, &size);
    std::string bytes(size, '\0');
    if (size > 0) copy(program, bytes.data());
    return bytes;
  };
  Strings symbols;
  for (const std::string& instance : instances) {
    const char* symbol = "";
    NVRTC(nvrtcGetLoweredName)(program, instance.c_str(), &symbol);
    symbols.emplace_back(symbol);
  }
  return Output{read(NVRTC(nvrtcGetPTXSize), NVRTC(nvrtcGetPTX)),
                read(NVRTC(nvrtcGetCUBINSize), NVRTC(nvrtcGetCUBIN)), symbols};
}

}  // namespace kp
