#include "cache/manifest.hpp"

#include <sys/stat.h>

#include <nlohmann/json.hpp>

#include "cache/digest.hpp"

namespace kp {
namespace {

using Json = nlohmann::json;

bool changed_since(const std::string& path, const timespec& start) {
  struct stat status{};
  return stat(path.c_str(), &status) != 0 ||
         std::tie(status.st_ctim.tv_sec, status.st_ctim.tv_nsec) >
             std::tie(start.tv_sec, start.tv_nsec);
}

Json entry_for(const std::string& file) { return {file, stamp(file), digest(read_file(file))}; }

}  // namespace

std::optional<std::string> Manifest::record(const timespec& start) const {
  Json files = Json::array({entry_for(library)});
  for (const std::string& file : by_content) {
    files.push_back(entry_for(file));
    if (changed_since(file, start)) return std::nullopt;
  }
  for (const std::string& file : by_stamp) files.push_back({file, stamp(file), ""});
  // CBOR, because a path need not be UTF-8.
  std::string bytes;
  Json::to_cbor({{"files", files}, {"places", places}}, bytes);
  return bytes;
}

std::optional<fs::path> unchanged_library(const std::string& record) try {
  const Json json = Json::from_cbor(record);
  for (const Json& entry : json.at("files")) {
    const auto [path, old_stamp, old_digest] = entry.get<std::array<std::string, 3>>();
    if (stamp(path) == old_stamp) continue;
    require_regular_file(path);
    if (digest(read_file(path)) != old_digest) return std::nullopt;
  }
  for (const auto& [path, existed] : json.at("places").items()) {
    if (is_there(path) != existed.get<bool>()) return std::nullopt;
  }
  return json.at("files").at(0).at(0).get<std::string>();
} catch (const std::exception&) {
  return std::nullopt;
}

}  // namespace kp
