#pragma once

#include <optional>

#include "support/file.hpp"

/// Measures and empties the cache. These touch the cache's own files, and no others.
namespace kp {

/// Held while an entry is built or removed. It ends with its owner. None if another has it, and
/// this does not `wait`.
std::optional<File> lock_entry(const std::string& entry, bool wait);

/// Whether a file was written so lately that make_room will spare it throughout a build.
bool is_recent(const fs::path& file);

struct CacheUsage {
  size_t libraries = 0;
  uintmax_t bytes = 0;
};
CacheUsage cache_usage(const fs::path& folder);

/// In bytes, from KERNPORT_CACHE_MB.
uintmax_t cache_limit();

/// Comes after a build has added so many bytes. Past the limit, it removes the entries that were
/// used least recently, but for those that are locked.
void make_room(const fs::path& folder, uintmax_t added, uintmax_t limit);
void clear_cache(const fs::path& folder);

}  // namespace kp
