#include "build/include_names.hpp"

#include <regex>

#include "build/preprocessed.hpp"
#include "support/file.hpp"

namespace kp {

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

}  // namespace kp
