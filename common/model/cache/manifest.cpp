#include "model/cache/manifest.hpp"

#include <sys/stat.h>

#include <algorithm>
#include <functional>
#include <nlohmann/json.hpp>

#include "model/cache/digest.hpp"
#include "support/error.hpp"

namespace kp {
namespace {

using Json = nlohmann::json;

using FileEntry = std::array<std::string, 3>;  // the path, its stamp, and its digest or ""

constexpr const char* changed_stamp = "changed";

bool is_after(const timespec& time, const timespec& start) {
  return std::tie(time.tv_sec, time.tv_nsec) > std::tie(start.tv_sec, start.tv_nsec);
}

enum class Change : uint8_t {
  none,
  possible,  ///< a folder on the way has a new name, or only a new owner or mode
  certain,
};

/// Whether the file has been written since `start`, or the path led to another then.
Change change_since(const fs::path& path, const timespec& start) {
  Change change = Change::none;
  fs::path part;
  for (const fs::path& name : path) {
    struct stat status{};
    part /= name;
    if (lstat(part.c_str(), &status) != 0) return Change::certain;
    const bool touched = is_after(status.st_ctim, start);
    if (S_ISDIR(status.st_mode)) {
      // A new entry in a folder moves both its times.
      if (touched && is_after(status.st_ctim, status.st_mtim)) change = Change::possible;
    } else if (touched || !is_there(part)) {
      return Change::certain;
    } else if (S_ISLNK(status.st_mode)) {
      change = std::max(change, change_since(part.parent_path() / fs::read_symlink(part), start));
    }
  }
  return change;
}

FileEntry entry_for(const std::string& file) {
  return {file, stamp(file), digest(read_file(file))};
}

bool is_unchanged(Compared compared, const FileEntry& entry) try {
  const auto& [path, old_stamp, old_digest] = entry;
  if (compared == Compared::users_files && old_digest.empty() && old_stamp != changed_stamp)
    return true;
  if (stamp(path) == old_stamp) return true;
  require_regular_file(path);
  return digest(read_file(path)) == old_digest;
} catch (const Error&) {
  return false;
}

}  // namespace

std::string Manifest::record(const timespec& start) const {
  Json files = Json::array({entry_for(library)});
  bool trusted = reusable;
  const auto add = [&](const FileEntry& entry) {
    const Change change = change_since(entry[0], start);
    trusted = trusted && change == Change::none;
    files.push_back(change == Change::certain ? FileEntry{entry[0], changed_stamp, ""} : entry);
  };
  for (const std::string& file : by_content) add(entry_for(file));
  for (const std::string& file : by_stamp) add({file, stamp(file), ""});
  // A header that has appeared during the build may have come too late for the compiler.
  for (const auto& [place, there] : places) {
    if (there && fs::is_regular_file(place) && change_since(place, start) != Change::none)
      trusted = false;
  }
  // CBOR, because a path need not be UTF-8.
  std::string bytes;
  Json::to_cbor({{"files", files}, {"places", places}, {"reusable", trusted}}, bytes);
  return bytes;
}

std::optional<fs::path> unchanged_library(const std::string& record, Compared compared) try {
  const Json json = Json::from_cbor(record);
  const auto files = json.at("files").get<std::vector<FileEntry>>();
  if (!json.value("reusable", true) ||
      !std::ranges::all_of(files, std::bind_front(is_unchanged, compared)))
    return std::nullopt;
  for (const auto& [path, existed] : json.at("places").items()) {
    if (compared == Compared::users_files && existed.get<bool>()) continue;
    if (is_there(path) != existed.get<bool>()) return std::nullopt;
  }
  return files.at(0)[0];
} catch (const std::exception&) {
  return std::nullopt;
}

std::optional<std::string> changed_input(const std::string& record, Compared compared,
                                         const std::string& later_record) {
  const Json json = Json::from_cbor(record);
  const auto files = json.at("files").get<std::vector<FileEntry>>();
  const fs::path cache = fs::path(files.at(0)[0]).parent_path();
  for (const FileEntry& entry : files) {
    if (fs::path(entry[0]).parent_path() != cache && !is_unchanged(compared, entry))
      return entry[0];
  }
  if (later_record.empty()) return std::nullopt;
  for (const FileEntry& entry :
       Json::from_cbor(later_record).at("files").get<std::vector<FileEntry>>()) {
    for (fs::path place = entry[0]; place.has_relative_path(); place = place.parent_path()) {
      if (!json.at("places").value(place.native(), true)) return entry[0];
    }
  }
  return std::nullopt;
}

}  // namespace kp
