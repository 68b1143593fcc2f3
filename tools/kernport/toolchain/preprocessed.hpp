#pragma once

#include <optional>
#include <set>
#include <string>
#include <string_view>

namespace kp {

class Workspace;

/// A line such as `# 12 "a.cu" 1 3` in a preprocessor's output.
struct LineMarker {
  static std::optional<LineMarker> parse(std::string_view text);

  std::string file;
  int line = 0;
  bool enters = false;
  bool system = false;
};

/// Calls visit(line) for each line of `text`, without its end.
template <class Visit>
void for_each_line(std::string_view text, Visit visit) {
  while (!text.empty()) {
    const size_t end = std::min(text.find('\n'), text.size());
    visit(text.substr(0, end));
    text.remove_prefix(std::min(end + 1, text.size()));
  }
}

/// The files that a compiler read, by the user's own paths.
struct FilesRead {
  /// Adds those that a preprocessor's output names.
  void add(std::string_view preprocessed, const Workspace& workspace);
  void add(const FilesRead& other);

  std::set<std::string> user;
  std::set<std::string> system;  ///< of the C++ library, the CUDA toolkit and Kernport
  std::string toolkit_include;   ///< the folder of cuda_runtime.h
};

}  // namespace kp
