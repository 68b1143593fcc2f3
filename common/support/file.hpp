#pragma once

#include <filesystem>
#include <string>
#include <string_view>
#include <utility>

namespace kp {

namespace fs = std::filesystem;

/// For a new file, less what the umask takes away.
inline constexpr fs::perms for_anyone{0666};
inline constexpr fs::perms for_owner{0600};

/// An open file descriptor, closed on destruction.
class File {
 public:
  File(const fs::path& path, int flags, fs::perms permissions = for_anyone);
  explicit File(int descriptor) : descriptor_(descriptor) {}
  /// An unnamed file in memory. `label` shows in /proc.
  static File in_memory(const std::string& label);

  File(File&& other) noexcept : descriptor_(std::exchange(other.descriptor_, -1)) {}
  File& operator=(File&&) = delete;
  ~File();

  [[nodiscard]] int descriptor() const { return descriptor_; }
  /// Where a daemon has closed 0 to 2, such a number would be taken for a standard stream.
  [[nodiscard]] File copy_past_streams(const char* failure) const;
  /// Lets go of a descriptor that is no longer its own.
  void forget() { descriptor_ = -1; }
  [[nodiscard]] std::string read_all() const;
  void write(std::string_view bytes, const fs::path& name) const;

 private:
  int descriptor_;
};

bool is_there(const std::string& path);
std::string read_file(const fs::path& path);
void write_file(const fs::path& path, std::string_view bytes);

/// Fails with a LibraryError unless `path` is a regular file that can be read.
void require_regular_file(const fs::path& path);

/// The variable's value, or "".
std::string environment(const char* name);
/// For a variable that is 0 or 1. Fails with a DeviceError for any other value.
bool environment_switch(const char* name, bool if_unset);

}  // namespace kp
