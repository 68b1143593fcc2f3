#include "support/file.hpp"

#include <fcntl.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cstdlib>

#include "support/error.hpp"

namespace kp {

File::File(const fs::path& path, int flags, fs::perms permissions)
    : descriptor_(open(path.c_str(), flags | O_CLOEXEC, static_cast<mode_t>(permissions))) {
  if (descriptor_ < 0) fail_errno(KP_SYSTEM_ERROR, "cannot open " + path.string());
}

File File::in_memory(const std::string& label) {
  File file = File(memfd_create(label.substr(0, 200).c_str(), MFD_CLOEXEC))
                  .copy_past_streams("cannot create a file in memory");
  fchmod(file.descriptor_, static_cast<mode_t>(for_owner));
  return file;
}

File File::copy_past_streams(const char* failure) const {
  const int copy = descriptor_ < 0 ? -1 : fcntl(descriptor_, F_DUPFD_CLOEXEC, STDERR_FILENO + 1);
  if (copy < 0) fail_errno(KP_SYSTEM_ERROR, failure);
  return File(copy);
}

File::~File() {
  if (descriptor_ >= 0) close(descriptor_);
}

std::string File::read_all() const {
  struct stat status{};
  fstat(descriptor_, &status);
  // Files in /proc report a size of 0.
  std::string bytes(static_cast<size_t>(status.st_size) + 4096, '\0');
  for (size_t done = 0;;) {
    const ssize_t count = TEMP_FAILURE_RETRY(
        pread(descriptor_, &bytes[done], bytes.size() - done, static_cast<off_t>(done)));
    if (count < 0) fail_errno(KP_SYSTEM_ERROR, "cannot read a file");
    done += static_cast<size_t>(count);
    if (count == 0) {
      bytes.resize(done);
      return bytes;
    }
    if (done == bytes.size()) bytes.resize(2 * done);
  }
}

void File::write(std::string_view bytes, const fs::path& name) const {
  while (!bytes.empty()) {
    const ssize_t count = TEMP_FAILURE_RETRY(::write(descriptor_, bytes.data(), bytes.size()));
    if (count < 0) fail_errno(KP_SYSTEM_ERROR, "cannot write " + name.string());
    bytes.remove_prefix(static_cast<size_t>(count));
  }
}

bool is_there(const std::string& path) { return access(path.c_str(), F_OK) == 0; }

std::string read_file(const fs::path& path) { return File(path, O_RDONLY).read_all(); }

void write_file(const fs::path& path, std::string_view bytes) {
  File(path, O_WRONLY | O_CREAT | O_TRUNC).write(bytes, path);
}

void require_regular_file(const fs::path& path) {
  if (access(path.c_str(), R_OK) != 0) fail_errno(KP_LIBRARY_ERROR, "cannot read " + path.string());
  if (fs::is_directory(path)) fail(KP_LIBRARY_ERROR, "{} is a directory", path.string());
  if (!fs::is_regular_file(path)) fail(KP_LIBRARY_ERROR, "{} is not a regular file", path.string());
}

std::string environment(const char* name) {
  const char* value = std::getenv(name);
  return value ? value : "";
}

bool environment_switch(const char* name, bool if_unset) {
  const std::string text = environment(name);
  if (text.empty() || text == "0" || text == "1") return text.empty() ? if_unset : text == "1";
  fail(KP_DEVICE_ERROR, "{} is \"{}\". Set it to 0 or 1.", name, text);
}

}  // namespace kp
