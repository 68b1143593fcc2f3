#pragma once

#include <map>
#include <memory>
#include <mutex>

#include "toolchain/toolchain.hpp"

namespace kp {

/// Whether a host compiler's flag is one for optimisation, debugging or warnings.
inline bool optimises_or_reports(std::string_view flag) {
  return flag.starts_with("-O") || flag.starts_with("-g") ||
         (flag.starts_with("-W") && !flag.starts_with("-Wp,"));
}

/// A new folder with a plain name, which is removed with all that it holds.
class TemporaryFolder : boost::noncopyable {
 public:
  TemporaryFolder();
  ~TemporaryFolder();

  [[nodiscard]] const fs::path& path() const { return path_; }

 private:
  fs::path path_;
};

/// A private folder for one build, and the compilers that run in it.
///
/// nvcc runs its steps through a shell, so no text of the user's is on its command line: paths
/// and defines go to the host compiler in a response file, and sources are named by #include.
class Workspace {
 public:
  Workspace(const Recipe& recipe, const Toolchain& toolchain);
  Workspace(const Workspace&) = delete;
  Workspace& operator=(const Workspace&) = delete;
  ~Workspace() = default;

  [[nodiscard]] const Recipe& recipe() const { return recipe_; }
  [[nodiscard]] const Toolchain& toolchain() const { return toolchain_; }
  [[nodiscard]] const fs::path& root() const { return root_; }
  /// Copies of the user's objects, under plain names.
  [[nodiscard]] const Strings& objects() const { return objects_; }
  /// A new, empty folder inside.
  [[nodiscard]] fs::path folder(const std::string& name) const;

  /// A probe's result is only read, so it goes without the user's flags for optimisation, debug
  /// information and warnings. `cpu_code` is device code for the CPU.
  enum class Purpose : uint8_t { probe, code, cpu_code };

  /// `host_flags` may hold any text. Each of these fails if the disk or the memory runs out.
  ProcessResult nvcc(Purpose purpose, const fs::path& folder, const Strings& flags,
                     const Strings& host_flags);
  ProcessResult host_compiler(const Strings& flags);
  /// Any other program.
  ProcessResult run(const Strings& command);

  /// The user's flags for the host compiler, and after them those that every build depends on.
  [[nodiscard]] Strings host_flags(Purpose purpose) const;
  [[nodiscard]] bool uses_clang() const {
    return fs::canonical(toolchain_.host_compiler).filename().native().starts_with("clang");
  }
  /// The toolkit's headers, as nvcc names their folder.
  std::string toolkit_include();
  /// What both compilers need to preprocess `source` as the user asked.
  Strings preprocessor_flags(const std::string& source);
  /// A header with the macro_directives of the user's defines.
  [[nodiscard]] fs::path macros_header() const { return root_ / "defines.h"; }
  /// The line that includes a file.
  std::string include_line(const std::string& path);
  /// The lines that include the user's defines and pre-included headers, and then `source`.
  std::string include_source(const std::string& source);

  /// Puts the user's own paths back into a compiler's text.
  [[nodiscard]] std::string restore_paths(std::string text) const;

 private:
  void require_resources(const Strings& command, const ProcessResult& result) const;
  std::string alias(const std::string& path);

  const Recipe& recipe_;
  const Toolchain& toolchain_;
  TemporaryFolder temporary_;
  const fs::path& root_ = temporary_.path();
  Strings objects_;
  std::once_flag toolkit_asked_;
  std::string toolkit_include_;
  mutable std::mutex mutex_;
  std::map<std::string, std::string> aliases_;
};

/// Makes SIGINT and SIGTERM end the build at its next step, so that its folder is removed.
void stop_builds_on_signal();
/// Undoes that, and ends the process by the signal, if one has come.
void restore_signals();

}  // namespace kp
