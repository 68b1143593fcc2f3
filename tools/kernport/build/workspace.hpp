#pragma once

#include <map>
#include <mutex>

#include "build/toolchain.hpp"

namespace kp {

/// A private folder for one build, and the compilers that run in it.
///
/// nvcc runs its steps through a shell, so no text of the user's is on its command line: paths
/// and defines go to the host compiler in a response file, and sources are named by #include.
class Workspace {
 public:
  Workspace(const Recipe& recipe, const Toolchain& toolchain);
  Workspace(const Workspace&) = delete;
  Workspace& operator=(const Workspace&) = delete;
  ~Workspace();

  [[nodiscard]] const Recipe& recipe() const { return recipe_; }
  [[nodiscard]] const fs::path& root() const { return root_; }
  /// Copies of the user's objects, under plain names.
  [[nodiscard]] const Strings& objects() const { return objects_; }
  /// A new, empty folder inside.
  [[nodiscard]] fs::path folder(const std::string& name) const;

  /// `host_flags` may hold any text.
  ProcessResult nvcc(const fs::path& folder, const Strings& flags, const Strings& host_flags);
  ProcessResult host_compiler(const Strings& flags);
  /// Any other program.
  ProcessResult run(const Strings& command);

  /// What both compilers need to preprocess `source` as the user asked.
  Strings preprocessor_flags(const std::string& source);
  /// A header with the macro_directives of the user's defines.
  [[nodiscard]] fs::path macros_header() const { return root_ / "defines.h"; }
  /// The line that includes a file.
  std::string include_line(const std::string& path);

  /// Puts the user's own paths back into a compiler's text.
  [[nodiscard]] std::string restore_paths(std::string text) const;

 private:
  std::string alias(const std::string& path);

  const Recipe& recipe_;
  const Toolchain& toolchain_;
  fs::path root_;
  Strings objects_;
  mutable std::mutex mutex_;
  std::map<std::string, std::string> aliases_;
};

/// Makes SIGINT and SIGTERM end the build at its next step, so that its folder is removed.
void stop_builds_on_signal();

}  // namespace kp
