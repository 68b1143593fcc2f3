#include "toolchain/include_names.hpp"

#include <algorithm>
#include <regex>

#include "support/file.hpp"
#include "toolchain/preprocessed.hpp"

namespace kp {
namespace {

/// Where the header may be that `file` includes by that name.
Strings places_of(const std::string& name, const fs::path& file, const Strings& folders) {
  Strings places{fs::weakly_canonical(file.parent_path() / name)};
  for (const fs::path folder : folders) places.push_back(folder / name);
  return places;
}

}  // namespace

std::set<std::string> include_names(const std::set<std::string>& files) {
  static const std::regex name(R"re(include(?:_next)?[ \t(]{0,40}["<]([^">]{1,400})[">])re");
  std::set<std::string> names;
  for (const std::string& file : files) {
    for_each_line(read_file(file), [&](std::string_view line) {
      if (line.find("include") == std::string_view::npos) return;
      for (std::cregex_iterator match(line.begin(), line.end(), name), end; match != end; ++match) {
        names.insert((*match)[1]);
      }
    });
  }
  return names;
}

std::optional<std::set<std::string>> reachable_files(Strings files, const Strings& folders) {
  static const std::regex computed(R"re(#[ \t]{0,40}include([ \t]{1,40}[^"< \t]|[\\/]))re");
  std::set<std::string> found;
  while (!files.empty()) {
    const fs::path file = files.back();
    files.pop_back();
    if (!fs::is_regular_file(file) || !found.insert(file).second) continue;
    if (std::regex_search(read_file(file), computed)) return std::nullopt;
    for (const std::string& name : include_names({file}))
      files = std::move(files) + places_of(name, file, folders);
  }
  return found;
}

std::set<std::string> found_names(const std::set<std::string>& files, const Strings& folders) {
  const auto is_file = [](const std::string& place) { return fs::is_regular_file(place); };
  std::set<std::string> names;
  for (const std::string& file : files) {
    for (const std::string& name : include_names({file})) {
      if (std::ranges::any_of(places_of(name, file, folders), is_file)) names.insert(name);
    }
  }
  return names;
}

}  // namespace kp
