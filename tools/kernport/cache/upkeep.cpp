#include "cache/upkeep.hpp"

#include <fcntl.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <charconv>
#include <cstring>
#include <map>
#include <regex>

#include "model/cache/digest.hpp"
#include "support/error.hpp"

namespace kp {
namespace {

constexpr std::chrono::hours longest_build(1);
constexpr std::chrono::hours longest_tally(1);

/// The files that differ only in their suffixes.
struct CacheEntry {
  std::string path;
  std::vector<fs::path> files;
  uintmax_t bytes = 0;
  fs::file_time_type used = fs::file_time_type::min();
  bool is_input = false;  ///< a build may be reading it, with no lock
};

std::vector<CacheEntry> entries_of(const fs::path& folder) {
  static const std::regex ours(
      R"(([0-9a-f-]{36})\.(so|image|program|cu|manifest|lock|gpus|winner)(\.\d+\.partial)?)");
  std::map<std::string, CacheEntry> found;
  std::error_code gone;
  for (const fs::path& file : fs::directory_iterator(folder, gone)) {
    const std::string name = file.filename();
    std::smatch parts;
    if (!std::regex_match(name, parts, ours)) continue;
    CacheEntry& entry = found[parts[1]];
    entry.path = folder / parts.str(1);
    // The lock goes last.
    entry.files.insert(parts[2] == "lock" ? entry.files.end() : entry.files.begin(), file);
    if (const uintmax_t size = fs::file_size(file, gone); !gone) entry.bytes += size;
    entry.used = std::max(entry.used, fs::last_write_time(file, gone));
    entry.is_input = parts[2] == "cu" || parts[2] == "gpus";
  }
  std::vector<CacheEntry> entries;
  entries.reserve(found.size());
  for (auto& each : found) entries.push_back(std::move(each.second));
  return entries;
}

auto age_of(fs::file_time_type time) { return fs::file_time_type::clock::now() - time; }

/// Returns the bytes that are left. It frees a tenth more than it must, so that a full cache is not
/// measured after every build.
uintmax_t shrink(const fs::path& folder, uintmax_t limit) {
  std::vector<CacheEntry> entries = entries_of(folder);
  uintmax_t bytes = 0;
  for (const CacheEntry& entry : entries) bytes += entry.bytes;
  if (bytes <= limit) return bytes;
  std::ranges::sort(entries, {}, &CacheEntry::used);
  for (const CacheEntry& entry : entries) {
    if (bytes <= limit - limit / 10) break;
    const auto lock = entry.is_input ? std::nullopt : lock_entry(entry.path, false);
    if (entry.is_input ? age_of(entry.used) < 2 * longest_build : !lock) continue;
    for (const fs::path& file : entry.files) fs::remove(file);
    bytes -= entry.bytes;
  }
  return bytes;
}

/// The cache's size, kept in a lock's file, since measuring a large cache takes longer than NVRTC
/// does. It misses what else writes there, such as tuners and builds that fail, so it expires.
struct Tally {
  uintmax_t bytes = 0;
  uintmax_t limit = 0;
  fs::file_time_type measured;
};

}  // namespace

std::optional<File> lock_entry(const std::string& entry, bool wait) {
  for (;;) {
    File lock(entry + ".lock", O_RDWR | O_CREAT, for_owner);
    const auto status =
        TEMP_FAILURE_RETRY(flock(lock.descriptor(), LOCK_EX | (wait ? 0 : LOCK_NB)));
    if (status != 0 && errno == EWOULDBLOCK) return std::nullopt;
    struct stat file{};
    // Its last owner may have removed it.
    if (fstat(lock.descriptor(), &file) != 0 || file.st_nlink > 0) return lock;
  }
}

bool is_recent(const fs::path& file) {
  std::error_code missing;
  const auto time = fs::last_write_time(file, missing);
  return !missing && age_of(time) < longest_build;
}

CacheUsage cache_usage(const fs::path& folder) {
  CacheUsage usage;
  for (const CacheEntry& entry : entries_of(folder)) {
    usage.bytes += entry.bytes;
    for (const fs::path& file : entry.files) {
      const fs::path suffix = file.extension();
      if (suffix == ".so" || suffix == ".image" || suffix == ".program") ++usage.libraries;
    }
  }
  return usage;
}

uintmax_t cache_limit() {
  const std::string text = environment("KERNPORT_CACHE_MB");
  uint32_t megabytes = 2000;
  const char* end = text.data() + text.size();
  const auto read = std::from_chars(text.data(), end, megabytes);
  if (!text.empty() && (read.ec != std::errc() || read.ptr != end))
    fail(KP_ARGUMENT_ERROR, "KERNPORT_CACHE_MB is \"{}\". Set it to a whole number.", text);
  return uintmax_t{megabytes} * 1'000'000;
}

void make_room(const fs::path& folder, uintmax_t added, uintmax_t limit) {
  const std::string entry = folder / digest("tally");
  const File file = lock_entry(entry, true).value();  // NOLINT(bugprone-unchecked-optional-access)
  Tally tally;
  if (const std::string kept = file.read_all(); kept.size() == sizeof tally)
    std::memcpy(&tally, kept.data(), sizeof tally);
  tally.bytes += added;
  if (tally.limit != limit || tally.bytes > limit ||
      std::chrono::abs(age_of(tally.measured)) > longest_tally)
    tally = {shrink(folder, limit), limit, fs::file_time_type::clock::now()};
  file.write({reinterpret_cast<const char*>(&tally), sizeof tally}, entry);
}

void clear_cache(const fs::path& folder) {
  for (const CacheEntry& entry : entries_of(folder)) {
    for (const fs::path& file : entry.files) fs::remove(file);
  }
}

}  // namespace kp
