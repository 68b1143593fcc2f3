#pragma once

#include "signature/model.hpp"

/// The templates of kernels that a source and its headers define. No compiler's output has those
/// with no instance, so they are read from its tokens.
namespace kp {

using KernelTemplates = std::vector<DefaultArguments>;

KernelTemplates templates_in(std::string_view preprocessed, const Unit& unit,
                             const Workspace& workspace);
/// For NVRTC, which shows no preprocessed source: from the files' own text.
KernelTemplates templates_in(const std::set<std::string>& files);

/// As a library lists them, each once: see model/templates.hpp.
std::vector<KernelInfo> template_entries(const KernelTemplates& templates);

struct InstanceText {
  std::string declarations;  ///< to follow the source
  std::string address;       ///< a constant expression
};
/// For Recipe::instantiate[index]. Fails with an ArgumentError for a call that fits no template's
/// parameters.
InstanceText instance_text(const KernelTemplates& templates, const std::string& name, size_t index);

/// Fails with an ArgumentError if a compiler's output says that a call's types fit no template.
void refuse_failed_deduction(const std::string& output);

}  // namespace kp
