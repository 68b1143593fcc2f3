#include "checking/sources.hpp"

#include "checking/excuse.hpp"
#include "checking/users_files.hpp"
#include "model/names.hpp"

namespace kp::checking {

Sources::Sources(std::string inline_text, fs::file_time_type current_at)
    : inline_text_(std::move(inline_text)), current_at_(current_at) {}

Checking Sources::request(const Checks& checks) const {
  return {.checks = checks,
          .is_users = [this](const std::string& path) { return file(path).is_users; },
          .is_excused =
              [this](const SourceLine& place, Check kind) {
                const auto& text = file(place.file).text;
                return text && has(Excuse(text->comments(place.line)).kinds, kind);
              }};
}

const Sources::File& Sources::file(const std::string& path) const {
  return files_.get(path, [&] { return read(path); });
}

Sources::File Sources::read(const std::string& path) const {
  if (path == inline_label) {
    if (inline_text_.empty()) return {path, true, {}, "is not kept with its compiled code"};
    return {path, true, SourceFile(inline_text_)};
  }
  if (!is_users(path)) return {fs::path(path).lexically_normal()};
  try {
    if (!fs::is_regular_file(path)) return {path, true, {}, "is not there"};
    std::string text = read_file(path);
    // nvcc compiles inline source from a file in the cache.
    if (!text.empty() && text == inline_text_) return read(inline_label);
    // A date in the future tells of a wrong clock, and not of a change.
    const auto written = fs::last_write_time(path);
    if (written > current_at_ && written <= fs::file_time_type::clock::now())
      return {path, true, {}, "has changed since it was built"};
    return {path, true, SourceFile(std::move(text))};
  } catch (const std::runtime_error&) {
    return {path, true, {}, "cannot be read"};
  }
}

}  // namespace kp::checking
