#include "model/cache/standard_builds.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <set>

#include "model/cache/digest.hpp"

namespace kp {
namespace {

fs::path standard_sources(const fs::path& prefix) { return prefix / "share/kernport/std"; }

std::string digest_of_standard_sources(const fs::path& prefix) {
  const std::set<fs::path> files{fs::directory_iterator(standard_sources(prefix)), {}};
  Strings texts;
  for (const fs::path& file : files) {
    if (is_source(file)) texts.push_back(read_file(file));
  }
  return digest(texts).substr(0, 8);
}

}  // namespace

std::vector<StandardBuild> StandardBuild::all_for(const StandardElement& element) {
  std::vector<StandardBuild> builds{{"conversions.cu", nullptr}};
  for (const char* file : {"axis_reductions.cu", "axis_topk.cu", "elementwise.cu", "random.cu",
                           "reductions.cu", "sorting.cu"})
    builds.push_back({file, &element});
  return builds;
}

fs::path StandardBuild::source(const fs::path& prefix) const {
  return standard_sources(prefix) / file;
}

std::string StandardBuild::define() const {
  return element ? fmt::format("ELEMENT={}", element->c_name) : "";
}

std::string StandardBuild::library_name(const fs::path& prefix) const {
  static const std::string version = digest_of_standard_sources(prefix);
  return fmt::format("{}-{}-{}.so", fs::path(file).stem().string(),
                     element ? element->dtype : "all", version);
}

fs::path packaged_standard_folder(const fs::path& prefix) { return prefix / "lib/kernport/std"; }

}  // namespace kp
