#pragma once

#include <memory>

#include "checking/settings.hpp"
#include "checking/source_file.hpp"
#include "support/file.hpp"
#include "support/memo.hpp"

namespace kp::checking {

/// The sources of one build, for its excuses and its reports. Each is read once, by the first
/// checked launch that needs it. Any thread may use this.
class Sources {
 public:
  struct File {
    std::string name;  ///< for a report: its path, or "<source>"
    bool is_users = false;
    std::optional<SourceFile> text;  ///< only of the user's
    std::string trouble;             ///< why that is missing, such as "has changed since ..."
  };

  /// `current_at` is when the code was last known to match its files: the time of a load from
  /// source, or the date of a prebuilt library. A file that is newer has changed.
  explicit Sources(std::string inline_text = "",
                   fs::file_time_type current_at = fs::file_time_type::clock::now());

  /// A request for these checks, with no arguments yet. This must outlast it.
  [[nodiscard]] Checking request(const Checks& checks) const;

  /// `path` is as the PTX has it. The result lasts as long as this does.
  const File& file(const std::string& path) const;

 private:
  [[nodiscard]] File read(const std::string& path) const;

  std::string inline_text_;
  fs::file_time_type current_at_;
  mutable Memo<std::string, File> files_;
};

}  // namespace kp::checking
