#pragma once

#include <array>
#include <optional>

#include "model/cache/manifest.hpp"
#include "model/cache/recipe.hpp"
#include "model/devices.hpp"

namespace kp {

/// The variables that add to the host compiler's search for headers.
inline constexpr std::array include_variables{"CPATH", "CPLUS_INCLUDE_PATH"};
inline constexpr const char* cache_remedy = "Set KERNPORT_CACHE_DIR to a folder of your own";

/// What `load` or `compile` asks for.
struct BuildRequest {
  BuildOptions options;  ///< with no sources, `text` is the source
  std::string text;
  std::string device;  ///< empty for the one that KERNPORT_DEVICE selects
};

/// Built libraries on disk. The loader reads it, and the kernport command writes it too.
class Cache {
 public:
  /// In KERNPORT_CACHE_DIR, or else kernport/ in the user's cache folder. Fails if another user
  /// could write there. `command` is the kernport command's file.
  explicit Cache(fs::path command);

  [[nodiscard]] const fs::path& folder() const { return folder_; }

  /// The library for a request, if that takes no build and no question to the driver.
  [[nodiscard]] std::optional<fs::path> find(const BuildRequest& request) const;

 protected:
  /// Builds what the device needs, which is `gpu` or else the CPU.
  [[nodiscard]] Recipe recipe_for(const BuildRequest& request, const std::optional<Gpu>& gpu) const;
  /// The path of a recipe's files, less their suffixes.
  [[nodiscard]] std::string entry_for(const Recipe& recipe) const;
  /// The same for a machine with no compiler. It has a copy of the latest build's manifest.
  [[nodiscard]] std::string entry_for_any_compiler(const Recipe& recipe) const;
  static std::optional<fs::path> library_of(const std::string& entry,
                                            Compared compared = Compared::all);
  /// From its own `entry`, or where there is no compiler, from the other.
  [[nodiscard]] std::optional<fs::path> library_for(const Recipe& recipe,
                                                    const std::string& entry) const;

  [[nodiscard]] fs::path file_for(const std::string& text) const;
  /// Holds the architectures of the machine's GPUs, because asking the driver can take a second.
  [[nodiscard]] fs::path gpus_file() const;
  [[nodiscard]] CudaSystem remembered_gpus() const;

  void require_private() const;

 private:
  [[nodiscard]] fs::path prefix() const { return command_.parent_path().parent_path(); }

  fs::path command_;
  fs::path folder_;
};

}  // namespace kp
