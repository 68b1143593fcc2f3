#include "toolchain/preprocessed.hpp"

#include <charconv>

#include "toolchain/workspace.hpp"

namespace kp {

std::optional<LineMarker> LineMarker::parse(std::string_view text) {
  const size_t open = text.starts_with("# ") ? text.find('"') : std::string_view::npos;
  LineMarker marker;
  if (open == std::string_view::npos ||
      std::from_chars(&text[2], &text[open], marker.line).ec != std::errc()) {
    return std::nullopt;
  }
  size_t at = open + 1;
  for (; at < text.size() && text[at] != '"'; ++at) {
    if (text[at] == '\\' && at + 1 < text.size()) ++at;
    marker.file += text[at];
  }
  marker.enters = text.find(" 1", at) != std::string_view::npos;
  marker.system = text.find(" 3", at) != std::string_view::npos;
  return marker;
}

void FilesRead::add(std::string_view preprocessed, const Workspace& workspace) {
  for_each_line(preprocessed, [&](std::string_view line) {
    const auto marker = LineMarker::parse(line);
    if (!marker || !marker->enters || marker->file.starts_with('<')) return;
    const std::string file = fs::absolute(workspace.restore_paths(marker->file));
    if (file.starts_with(workspace.root().native())) return;
    if (toolkit_include.empty() && file.ends_with("/cuda_runtime.h")) {
      toolkit_include = fs::path(file).parent_path();
    }
    // nvcc names the toolkit's headers with -I, so the preprocessor does not mark them.
    const bool toolkit = !toolkit_include.empty() && file.starts_with(toolkit_include + "/");
    (marker->system || toolkit ? system : user).insert(file);
  });
}

void FilesRead::add(const FilesRead& other) {
  user.insert(other.user.begin(), other.user.end());
  system.insert(other.system.begin(), other.system.end());
  if (toolkit_include.empty()) toolkit_include = other.toolkit_include;
}

}  // namespace kp
