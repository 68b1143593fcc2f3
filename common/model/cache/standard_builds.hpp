#pragma once

#include <kernport/kernport.h>

#include <algorithm>
#include <array>

#include "model/cache/recipe.hpp"

namespace kp {

/// A dtype that the standard kernels compute in.
struct StandardElement {
  kp_dtype code;
  std::string_view dtype;
  const char* c_name;
};
inline constexpr std::array<StandardElement, 6> standard_elements{
    {{KP_INT32, "int32", "int32_t"},
     {KP_INT64, "int64", "int64_t"},
     {KP_UINT32, "uint32", "uint32_t"},
     {KP_UINT64, "uint64", "uint64_t"},
     {KP_FLOAT32, "float32", "float"},
     {KP_FLOAT64, "float64", "double"}}};

/// By its code or its name, as `field` says. Null if there is none.
template <class Key, class Field>
const StandardElement* find_standard_element(const Key& key, Field field) {
  const auto* found = std::ranges::find(standard_elements, key, field);
  return found == standard_elements.end() ? nullptr : found;
}

/// One kernel library of the standard kernels.
struct StandardBuild {
  /// All that those of a dtype need.
  static std::vector<StandardBuild> all_for(const StandardElement& element);

  /// `prefix` is the one that Kernport is installed in.
  [[nodiscard]] fs::path source(const fs::path& prefix) const;
  /// Empty for none.
  [[nodiscard]] std::string define() const;
  /// The name of its file when it is built ahead of time. That has a digest of the sources, since
  /// the loader and these kernels change together.
  [[nodiscard]] std::string library_name(const fs::path& prefix) const;

  auto operator<=>(const StandardBuild&) const = default;

  std::string_view file;           ///< in kernels/std
  const StandardElement* element;  ///< null if one build serves all dtypes
};

/// The folder of the libraries that come with a package.
fs::path packaged_standard_folder(const fs::path& prefix);

}  // namespace kp
