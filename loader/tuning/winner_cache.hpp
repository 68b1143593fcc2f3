#pragma once

#include "launch/kernel_choice.hpp"
#include "tuning/report.hpp"

/// What a winner is remembered for, and its file in the cache.
namespace kp {

/// Stands for the shapes and dtypes of the arrays among the arguments. Numbers do not count.
std::string shapes_key(Arguments arguments);

/// The file of one search: for a model of device, a library's code and one of its kernels, a search
/// space with the options of each configuration, and the arguments' shapes and dtypes.
class WinnerFile {
 public:
  struct Contents {
    TuningReport report;
    /// Stands for the winner's own build, which may have read headers that the library has not.
    std::string code;
  };

  WinnerFile(const Device& device, Revision& revision, const std::string& kernel,
             const SearchSpace& space, std::span<const kp_launch_options> options,
             const std::string& shapes);

  /// None if it is missing or damaged.
  [[nodiscard]] std::optional<Contents> read() const;
  /// Does nothing if the cache cannot be written, since a later search finds the winner again.
  void write(const Contents& contents) const;

 private:
  [[nodiscard]] fs::path path() const;

  std::string name_;
  size_t candidates_;
};

}  // namespace kp
