#pragma once

#include <kernport/kernport_module.h>

#include <boost/noncopyable.hpp>
#include <optional>

#include "support/descriptor_names.hpp"

namespace kp {

/// A kernel library, mapped from a private copy. The file may then be overwritten,
/// and loading its path again gives the new code, where dlopen would give the old. It holds no
/// file descriptor.
class SharedObject : boost::noncopyable {
 public:
  /// `bytes` must have been checked. `path` is where they came from, and may be empty.
  SharedObject(const fs::path& path, std::string bytes);
  ~SharedObject();

  /// What its kernport_module() gives, which is yet to be checked.
  [[nodiscard]] const kp_module* module() const;

  [[nodiscard]] std::string bytes() const { return std::string(copy_.bytes); }

 private:
  struct Copy : boost::noncopyable {
    Copy(const std::string& label, std::string_view content);
    ~Copy();

    void open();

    // These two are closed once it is open.
    std::optional<DescriptorNames> names{std::in_place};
    std::optional<File> file;
    std::string name;
    std::string_view bytes;  ///< the whole file, mapped
    void* handle = nullptr;
  };

  Copy copy_;
  decltype(&kernport_connect) connect_ = nullptr;
};

}  // namespace kp
