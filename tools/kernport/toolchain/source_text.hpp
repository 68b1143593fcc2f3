#pragma once

#include <functional>

#include "model/cache/recipe.hpp"

/// What can be told of a source from its text, and that of its headers, with no compiler.
namespace kp {

enum class CudaUse : uint8_t {
  none,
  possible,  ///< it has CUDA's keywords, or a header of it may define a kernel
  certain,   ///< it defines a kernel itself
};
CudaUse cuda_use(const Recipe& recipe, const std::string& source);

/// The index of the first source that defines the template of an instance such as "ns::f<int>", or
/// else 0.
size_t source_of_instance(const Recipe& recipe, const std::string& instance);

/// Fails with a CompileError if the source or one of its headers is UTF-16 or UTF-32.
void require_readable_encoding(const Recipe& recipe, const std::string& source);

/// Calls `compile` with each language that the source may be in, until one gives no CompileError.
/// Fails with the first error.
void compile_in_its_language(const Recipe& recipe, const std::string& source,
                             const std::function<void(FileKind)>& compile);

}  // namespace kp
