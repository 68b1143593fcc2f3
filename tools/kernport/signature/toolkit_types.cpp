#include "signature/toolkit_types.hpp"

#include <algorithm>
#include <regex>

namespace kp {
namespace {

SharedType vector_of(const SharedType& element, uint64_t count, const std::string& name) {
  const uint64_t size = count * element->size;
  const uint64_t most = name.ends_with("_32a") ? 32 : 16;
  return share({.kind = KP_TYPE_ARRAY,
                .size = size,
                .element = element,
                .name = name,
                .alignment = count == 3 ? element->size : std::min(size, most)});
}

SharedType vector_type(const std::string& name) {
  static const std::regex vector(
      R"((u?)(char|short|int|long|longlong|float|double)([1-4])(_16a|_32a)?)");
  std::smatch match;
  if (!std::regex_match(name, match, vector)) return nullptr;
  const std::string base = match[2];
  const bool real = base == "float" || base == "double";
  if (real && match[1] == "u") return nullptr;
  const uint64_t size = base == "char"                     ? 1
                        : base == "short"                  ? 2
                        : base == "int" || base == "float" ? 4
                                                           : 8;
  const uint32_t kind = real ? KP_TYPE_FLOAT : match[1] == "u" ? KP_TYPE_UNSIGNED : KP_TYPE_SIGNED;
  return vector_of(share({kind, size}), std::stoul(match[3]), name);
}

SharedType complex_type(const std::string& name) {
  static const std::regex complex(
      R"(cu(Float|Double)?Complex|(std|cuda::std|thrust)::(\w+::)*complex<(float|double)>)");
  if (!std::regex_match(name, complex)) return nullptr;
  const uint64_t size = name.ends_with("double>") || name.starts_with("cuDouble") ? 16 : 8;
  // Only the standard library's is aligned like its parts.
  return share({.kind = KP_TYPE_COMPLEX,
                .size = size,
                .alignment = name.starts_with("std::") ? size / 2 : size});
}

}  // namespace

SharedType toolkit_type(const std::string& name) {
  if (name == "__half" || name == "half") return share({KP_TYPE_FLOAT, 2});
  if (name == "__nv_bfloat16" || name == "nv_bfloat16") return share({KP_TYPE_BFLOAT, 2});
  if (name == "__half2" || name == "half2") return vector_of(toolkit_type("half"), 2, "__half2");
  if (name == "__nv_bfloat162") return vector_of(toolkit_type("nv_bfloat16"), 2, name);
  if (name == "dim3") return vector_of(share({KP_TYPE_UNSIGNED, 4}), 3, name);
  if (name == "cudaTextureObject_t") return share({KP_TYPE_TEXTURE, sizeof(uint64_t)});
  if (name == "cudaSurfaceObject_t") return share({KP_TYPE_SURFACE, sizeof(uint64_t)});
  if (name.find("omplex") != std::string::npos) return complex_type(name);
  return name.find_first_of("1234") != std::string::npos ? vector_type(name) : nullptr;
}

}  // namespace kp
