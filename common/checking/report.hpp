#pragma once

#include <map>

#include "checking/sources.hpp"

namespace kp::checking {

/// The host code that made a launch. It is shown for a kernel with no line of the user's.
struct LaunchSite {
  std::string function;
  SourceLine place;  ///< with no file if it is unknown
};

/// The findings of one launch or of many, each bug once, worded like a compiler's errors.
class Report {
 public:
  /// A finding, with what its text needs of the sources.
  struct Entry {
    /// Its lines and count, with no newline at the end.
    [[nodiscard]] std::string message() const;

    /// Its files, kernel and local array have the names that the message shows. For a kernel with
    /// no line of the user's, `event.place` is that of the launch, where that is known.
    Finding finding;
    std::string line;        ///< the text at `event.place`, or empty
    std::string other_line;  ///< and at `other->place`
    std::string launcher;    ///< the host function, for a kernel with no line of the user's
    std::vector<std::string> notes;
  };

  /// Takes the results of a launch. A bug that is known already only adds to its count. `site` is
  /// asked only if a finding has no line of the user's.
  void add(const Checking& checked, const Sources& sources,
           const std::function<LaunchSite()>& site = {});
  /// `phrase` says what could not be checked.
  void omit(const std::string& phrase);

  /// In the order of their first appearance, as are the omissions.
  [[nodiscard]] const std::vector<Entry>& entries() const { return entries_; }
  [[nodiscard]] const std::vector<std::string>& omitted() const { return omitted_; }
  [[nodiscard]] bool has_findings() const { return !entries_.empty(); }

  /// An error's message: the first findings, how many more there are, and what was omitted.
  [[nodiscard]] std::string text() const;
  /// Such as "3 findings: 2 race, 1 sync", or "no findings".
  [[nodiscard]] std::string total() const;
  /// A JSON array of all findings, each with kind, kernel, file, line, block, thread, what, other,
  /// index, length, count, also and message. `other` has file, line, block and thread, and `also`
  /// lists the file and line of further places of the bug. What does not apply is null. A byte that
  /// is not UTF-8 becomes U+FFFD.
  [[nodiscard]] std::string json() const;

 private:
  std::vector<Entry> entries_;
  std::map<std::string, size_t> index_of_bug_;
  std::vector<std::string> omitted_;
};

/// The line that tells of one of Report::omitted().
std::string omission_text(const std::string& phrase);

}  // namespace kp::checking
