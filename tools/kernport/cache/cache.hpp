#pragma once

#include "build/options.hpp"
#include "device/cuda/system.hpp"

namespace kp {

/// Built libraries on disk. Any number of processes may use it at once.
class Cache {
 public:
  /// In KERNPORT_CACHE_DIR, or else kernport/ in the user's cache folder.
  Cache();

  [[nodiscard]] const fs::path& folder() const { return folder_; }
  /// Creates the folder if it is missing. Fails if it cannot be written.
  void prepare() const;

  /// The library for `recipe`, built now unless the cache has it.
  [[nodiscard]] fs::path library(const Recipe& recipe) const;

  /// A file that holds inline source.
  [[nodiscard]] fs::path store_source(const std::string& text) const;

  /// The machine's GPUs. Asking the driver can take a second, so the answer is remembered.
  [[nodiscard]] CudaSystem cuda_system() const;

  struct Usage {
    size_t libraries = 0;
    uintmax_t bytes = 0;
  };
  [[nodiscard]] Usage usage() const;
  /// Removes the cache's own files, and no others.
  void clear() const;

 private:
  [[nodiscard]] std::vector<fs::path> own_files() const;

  fs::path folder_;
};

}  // namespace kp
