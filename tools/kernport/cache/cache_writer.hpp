#pragma once

#include <functional>

#include "model/cache/cache.hpp"

namespace kp {

/// Fills the cache. Any number of processes may do so at once.
class CacheWriter : public Cache {
 public:
  /// With NVRTC alone, a build that would go on to nvcc fails.
  enum class Compilers : uint8_t { all, nvrtc };

  explicit CacheWriter(Compilers compilers = Compilers::all);

  /// Creates the folder if it is missing. Fails if it cannot be written.
  void prepare() const;

  /// Each gives the library, built now unless the cache has it.
  [[nodiscard]] fs::path library(const BuildRequest& request) const;
  [[nodiscard]] fs::path library(const Recipe& recipe) const;
  /// The same, for an executable that runs on `gpu`, or else on the CPU.
  [[nodiscard]] fs::path program(const BuildRequest& request, const std::optional<Gpu>& gpu) const;

  /// The machine's GPUs. The driver is asked only if the cache does not remember them.
  [[nodiscard]] CudaSystem gpus() const;

 private:
  /// `recipe` is called once inline source is in a file.
  [[nodiscard]] fs::path library(const BuildRequest& request,
                                 const std::function<Recipe()>& recipe) const;
  [[nodiscard]] Recipe program_recipe(const BuildRequest& request,
                                      const std::optional<Gpu>& gpu) const;
  /// Such a cache still serves what it has.
  [[nodiscard]] bool is_read_only() const;
  /// Adds the remedy to a failure of `write`.
  template <class Write>
  auto writing(Write write) const;
  void store(const fs::path& file, const std::string& text,
             fs::perms permissions = for_owner) const;

  Compilers compilers_;
};

}  // namespace kp
