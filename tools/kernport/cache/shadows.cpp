#include "cache/shadows.hpp"

#include "model/cache/cache.hpp"
#include "support/text.hpp"
#include "toolchain/include_names.hpp"

namespace kp {
namespace {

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

}  // namespace

std::map<std::string, bool> shadowing_places(const Recipe& recipe, const FilesRead& files) {
  std::map<std::string, bool> places;
  const auto names = possible_names(files);
  for (const fs::path& folder : searched_folders(recipe, files)) {
    places[folder] = is_there(folder);
    if (!places[folder]) continue;
    for (const fs::path name : names) {
      fs::path place = folder;
      for (const fs::path& part : name) {
        place /= part;
        if (!places.contains(place)) places[place] = is_there(place);
        if (!places[place]) break;
      }
    }
  }
  return places;
}

}  // namespace kp
