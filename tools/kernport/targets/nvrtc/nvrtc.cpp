#include "targets/nvrtc/nvrtc.hpp"

#include <malloc.h>
#include <nvrtc.h>

#include <memory>
#include <nlohmann/json.hpp>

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

/// Returns CBOR. The process is about to end, so the program is not destroyed.
std::string Nvrtc::compile(const Input& input) const {
  prepare_heap();
  nvrtcProgram program = nullptr;
  if (NVRTC(nvrtcCreateProgram)(&program, input.text.c_str(), input.name.c_str(), 0, nullptr,
                                nullptr) != NVRTC_SUCCESS)
    return "";
  for (const std::string& instance : input.instances)
    NVRTC(nvrtcAddNameExpression)(program, instance.c_str());
  // Its own cache would start the driver.
  std::vector<const char*> words{"--no-cache", "-w"};
  for (const std::string& flag : input.flags) words.push_back(flag.c_str());
  if (NVRTC(nvrtcCompileProgram)(program, static_cast<int>(words.size()), words.data()) !=
      NVRTC_SUCCESS)
    return "";

  const auto read = [&](auto* measure, auto* copy) {
    size_t size = 0;
    measure(program, &size);
    std::string bytes(size, '\0');
    if (size > 0) copy(program, bytes.data());
    return bytes;
  };
  Strings symbols;
  for (const std::string& instance : input.instances) {
    const char* symbol = "";
    NVRTC(nvrtcGetLoweredName)(program, instance.c_str(), &symbol);
    symbols.emplace_back(symbol);
  }
  std::string bytes;
  nlohmann::json::to_cbor({{"ptx", read(NVRTC(nvrtcGetPTXSize), NVRTC(nvrtcGetPTX)).c_str()},
                           {"cubin", read(NVRTC(nvrtcGetCUBINSize), NVRTC(nvrtcGetCUBIN))},
                           {"instances", symbols}},
                          bytes);
  return bytes;
}

Nvrtc::Compile::Compile(const Nvrtc& nvrtc, const Input& input)
    : task_([&] { return nvrtc.compile(input); }) {}

std::optional<Nvrtc::Output> Nvrtc::Compile::get() const {
  const std::string bytes = task_.get();
  if (bytes.empty()) return std::nullopt;
  const auto answer = nlohmann::json::from_cbor(bytes);
  return Output{answer.at("ptx"), answer.at("cubin"), answer.at("instances")};
}

}  // namespace kp
