#include <fmt/format.h>

#include "cache/cache_writer.hpp"
#include "cache/upkeep.hpp"
#include "commands/commands.hpp"
#include "targets/nvrtc/quick_build.hpp"
#include "toolchain/workspace.hpp"

namespace kp::commands {

void cache_build(const BuildOptions& options, const std::string& device) {
  const BuildRequest request = request_for(options, device);
  std::error_code removed;
  if (!options.directory.empty()) fs::current_path(options.directory, removed);
  stop_builds_on_signal();
  if (request.options.sources.empty()) expect_nvrtc_build();
  fmt::print("{}\n", CacheWriter().library(request).string());
}

void cache_info() {
  const fs::path folder = CacheWriter().folder();
  const CacheUsage usage = cache_usage(folder);
  fmt::print("folder     {}\nlibraries  {}\nbytes      {}\nlimit      {}\n", folder.string(),
             usage.libraries, usage.bytes, cache_limit());
}

void cache_clear() { clear_cache(CacheWriter().folder()); }

}  // namespace kp::commands
