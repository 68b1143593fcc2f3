#pragma once

#include "signature/model.hpp"

/// The templates of kernels that a source and its headers define. No compiler's output has those
/// with no instance, so they are read from the text.
namespace kp {

/// As a library lists them: see model/templates.hpp.
std::vector<KernelInfo> template_entries(const Recipe& recipe);

struct InstanceText {
  std::string declarations;  ///< to follow the source
  std::string address;       ///< a constant expression
};
/// For Recipe::instantiate[index]. Fails with an ArgumentError for a call that fits no template's
/// parameters.
InstanceText instance_text(const Recipe& recipe, const std::string& source, size_t index);

/// Fails with an ArgumentError if a compiler's output says that a call's types fit no template.
void refuse_failed_deduction(const std::string& output);

}  // namespace kp
