#include <fmt/format.h>

#include "cache/upkeep.hpp"
#include "commands/commands.hpp"
#include "toolchain/workspace.hpp"

namespace kp::commands {

fs::path cached_library(const BuildRequest& request, CacheWriter::Compilers compilers) {
  std::error_code removed;
  if (!request.options.directory.empty()) fs::current_path(request.options.directory, removed);
  return CacheWriter(compilers).library(request);
}

void cache_build(const BuildOptions& options, const std::string& device) {
  const BuildRequest request = request_for(options, device);
  stop_builds_on_signal();
  fmt::print("{}\n", cached_library(request, CacheWriter::Compilers::all).string());
}

void cache_info() {
  const fs::path folder = CacheWriter().folder();
  const CacheUsage usage = cache_usage(folder);
  fmt::print("folder     {}\nlibraries  {}\nbytes      {}\nlimit      {}\n", folder.string(),
             usage.libraries, usage.bytes, cache_limit());
}

void cache_clear() { clear_cache(CacheWriter().folder()); }

}  // namespace kp::commands
