#pragma once

#include <set>

#include "support/file.hpp"

namespace kp {

/// Writes into `folder` a header of the same name for each of the toolkit's that the user names.
///
/// The toolkit's headers compile for the host only while __CUDA_ARCH__ and __CUDACC__ are
/// undefined, and the user's own text must see both, so each wrapper hides them.
void write_toolkit_wrappers(const fs::path& folder, const std::set<std::string>& names,
                            const fs::path& toolkit);

}  // namespace kp
