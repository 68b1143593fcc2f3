#include "cache/manifest.hpp"

#include <sys/stat.h>
#include <unistd.h>

#include <nlohmann/json.hpp>

#include "build/include_names.hpp"
#include "cache/digest.hpp"
#include "support/text.hpp"

namespace kp {
namespace {

using Json = nlohmann::json;

bool exists(const std::string& path) { return access(path.c_str(), F_OK) == 0; }

bool changed_since(const std::string& path, const timespec& start) {
  struct stat status{};
  return stat(path.c_str(), &status) != 0 ||
         std::tie(status.st_ctim.tv_sec, status.st_ctim.tv_nsec) >
             std::tie(start.tv_sec, start.tv_nsec);
}

std::set<fs::path> searched_folders(const Recipe& recipe, const FilesRead& files) {
  std::set<fs::path> folders(recipe.include_dirs.begin(), recipe.include_dirs.end());
  folders.insert(recipe.system_include_dirs.begin(), recipe.system_include_dirs.end());
  for (const std::string& file : files.user) folders.insert(fs::path(file).parent_path());
  for (const char* variable : include_variables) {
    for (const std::string& folder : split(environment(variable), ":"))
      folders.insert(fs::absolute(folder));
  }
  return folders;
}

/// Every name by which a header may have been asked for.
std::set<std::string> possible_names(const FilesRead& files) {
  constexpr int most_folders = 4;
  std::set<std::string> names = include_names(files.user);
  for (const auto* group : {&files.user, &files.system}) {
    for (const std::string& file : *group) {
      size_t slash = file.size();
      for (int depth = 0; depth <= most_folders && slash > 0; ++depth) {
        slash = file.rfind('/', slash - 1);
        names.insert(file.substr(slash + 1));
      }
    }
  }
  return names;
}

/// Whether each place exists. A missing folder stands for all that could be in it.
std::map<std::string, bool> shadowing_places(const Recipe& recipe, const FilesRead& files) {
  std::map<std::string, bool> places;
  const auto names = possible_names(files);
  for (const fs::path& folder : searched_folders(recipe, files)) {
    places[folder] = exists(folder);
    if (!places[folder]) continue;
    for (const fs::path name : names) {
      fs::path place = folder;
      for (const fs::path& part : name) {
        place /= part;
        if (!places.contains(place)) places[place] = exists(place);
        if (!places[place]) break;
      }
    }
  }
  return places;
}

}  // namespace

std::optional<std::string> make_manifest(const Recipe& recipe, const FilesRead& files,
                                         const fs::path& library, const timespec& start) {
  Json entries = Json::array({{library, stamp(library), digest(read_file(library))}});
  for (const std::string& file : files.user) {
    entries.push_back({file, stamp(file), digest(read_file(file))});
    if (changed_since(file, start)) return std::nullopt;
  }
  for (const std::string& file : files.system) entries.push_back({file, stamp(file), ""});
  // CBOR, because a path need not be UTF-8.
  std::string bytes;
  Json::to_cbor({{"files", entries}, {"places", shadowing_places(recipe, files)}}, bytes);
  return bytes;
}

std::optional<fs::path> cached_library(const fs::path& manifest) {
  try {
    const Json json = Json::from_cbor(read_file(manifest));
    for (const Json& entry : json.at("files")) {
      const auto [path, old_stamp, old_digest] = entry.get<std::array<std::string, 3>>();
      if (stamp(path) != old_stamp && digest(read_file(path)) != old_digest) return std::nullopt;
    }
    for (const auto& [path, existed] : json.at("places").items()) {
      if (exists(path) != existed.get<bool>()) return std::nullopt;
    }
    // A copy of the cache still names the original's library.
    const fs::path library = json.at("files").at(0).at(0).get<std::string>();
    if (library.parent_path() != manifest.parent_path()) return std::nullopt;
    return library;
  } catch (const std::exception&) {
    return std::nullopt;
  }
}

}  // namespace kp
