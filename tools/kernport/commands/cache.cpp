#include "cache/cache.hpp"

#include <fmt/core.h>

#include "build/workspace.hpp"
#include "commands/commands.hpp"
#include "device/selection.hpp"
#include "library/source.hpp"
#include "support/error.hpp"
#include "support/text.hpp"

namespace kp::commands {

void cache_build(BuildOptions options, const std::string& device) {
  const Cache cache;
  const bool from_text = options.sources == Strings{"-"};
  if (from_text) options.sources = {cache.store_source(read_input())};
  Recipe recipe(options);
  recipe.from_text = from_text;
  const DeviceRequest request =
      device.empty() ? DeviceRequest::from_environment() : DeviceRequest::from_id(device);
  const auto gpu =
      request.kind == DeviceKind::cpu ? std::nullopt : request.choose(cache.cuda_system());
  if (options.targets.empty()) {
    recipe.cuda = gpu.has_value();
    recipe.cpu = !gpu;
  }
  if (gpu && recipe.cuda && recipe.architectures.empty())
    recipe.add_architecture(gpu->architecture);
  stop_builds_on_signal();
  try {
    fmt::print("{}\n", cache.library(recipe).string());
  } catch (const Error& error) {
    if (!from_text) throw;
    throw Error(error.status(), replace_all(error.what(), recipe.sources[0], inline_label));
  }
}

void cache_info() {
  const Cache cache;
  const Cache::Usage usage = cache.usage();
  fmt::print("folder     {}\nlibraries  {}\nbytes      {}\n", cache.folder().string(),
             usage.libraries, usage.bytes);
}

void cache_clear() { Cache().clear(); }

}  // namespace kp::commands
