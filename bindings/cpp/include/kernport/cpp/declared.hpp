#pragma once

#include <kernport/cpp/plugin_directory.hpp>

namespace kernport {

/// A kernel's name and type, as a header from `kernport stubs --lang cpp` has them:
///
///     const auto filter = tone_kernels::filter(lib);
///     PluginDirectory plugins("plugins", {tone_kernels::filter});
///
/// One with no `Signature` gives a plain Kernel. That is for a host function, and for a kernel
/// whose types the library does not tell.
template <class Signature = void>
struct Declared {
  /// Finds it in a library. Throws an ArgumentError if it has other types or layouts there.
  [[nodiscard]] auto operator()(const Library& library) const {
    if constexpr (std::is_void_v<Signature>) {
      return library[name];
    } else {
      return library.kernel<Signature>(name);
    }
  }

  operator Requirement() const
    requires(!std::is_void_v<Signature>)
  {
    return require<Signature>(name);
  }

  const char* name;
};

}  // namespace kernport
