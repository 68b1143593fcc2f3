#pragma once

#include <map>

#include "device/device.hpp"
#include "library/listing.hpp"
#include "model/fatbin.hpp"
#include "support/spin_lock.hpp"

namespace kp {

/// PTX, a cubin, a fatbin or a plain `nvcc -shared` library: one or more modules, each of which a
/// device loads on first use.
class CodeImage : public std::enable_shared_from_this<CodeImage> {
 public:
  struct Loaded {
    std::shared_ptr<CodeImage> image;
    Listing listing;
    std::string description;
  };

  /// `description` is what `kernport describe` prints. With no `bytes`, it has the code itself.
  static Loaded read(const std::string& name, std::string bytes, const std::string& description);
  /// Lists the same code, with the same variables, by another description.
  Loaded describe_again(const std::string& description);
  /// Lists the same code, with variables of its own.
  [[nodiscard]] Loaded read_again(const std::string& description) const {
    return read(name_, bytes_, description);
  }

  [[nodiscard]] const std::string& bytes() const { return bytes_; }
  [[nodiscard]] const std::vector<ModuleRange>& ranges() const { return ranges_; }
  Module& module(size_t index, Device& device);
  /// That of cpu:0, which tells what runs on the CPU and starts no device.
  Module& cpu_module(size_t index) { return module_of(index, nullptr); }

 private:
  Module& module_of(size_t index, Device* device);

  std::string name_;
  std::string bytes_;
  std::vector<ModuleRange> ranges_;
  Provenance provenance_;
  SpinLock mutex_;
  std::map<std::pair<const Device*, size_t>, std::unique_ptr<Module>> modules_;
};

}  // namespace kp
