#pragma once

#include <kernport/kernport_tuning.h>

#include <optional>

#include "support/process.hpp"

namespace kp {

/// A kp_search_space, checked and copied. A configuration goes by its index.
class SearchSpace {
 public:
  /// `kernel` is for messages.
  SearchSpace(const kp_search_space& given, const std::string& kernel);

  [[nodiscard]] size_t size() const { return configurations_.size(); }
  /// Such as "TILE=16, block=64".
  [[nodiscard]] std::string label(size_t configuration) const;

  [[nodiscard]] bool has_template_arguments() const { return template_count_ > 0; }
  [[nodiscard]] bool needs_builds() const { return define_count_ + template_count_ > 0; }
  /// Each is "NAME=VALUE".
  [[nodiscard]] Strings defines(size_t configuration) const;
  /// The kernel's name, with the configuration's template arguments if it has any.
  [[nodiscard]] std::string kernel_name(const std::string& name, size_t configuration) const;
  /// The first configuration with the same defines and template arguments, which builds for both.
  [[nodiscard]] size_t builder(size_t configuration) const { return builders_[configuration]; }

  /// Stands for all of it but the flags.
  [[nodiscard]] const std::string& fingerprint() const { return fingerprint_; }

  uint64_t reference;  ///< a KP_REFERENCE_
  std::optional<size_t> reference_configuration;
  double tolerance;
  bool uses_disk;

 private:
  void read_configurations(const kp_search_space& given);
  [[nodiscard]] size_t find_reference(const kp_search_space& given,
                                      const std::string& kernel) const;

  Strings names_;
  size_t define_count_;
  size_t template_count_;
  std::vector<Strings> configurations_;
  std::vector<size_t> builders_;
  std::string fingerprint_;
};

}  // namespace kp
