#pragma once

#include "library/library.hpp"
#include "library/options.hpp"

/// From files, bytes and text to libraries. What cannot be loaded is a LibraryError that names it.
namespace kp {

/// Loads one kernel library or code image, or builds sources through the cache.
std::shared_ptr<Library> load_library(const Strings& paths, Options options);
std::shared_ptr<Library> load_library_data(std::string bytes, Options options);
std::shared_ptr<Library> compile_library(std::string text, Options options);

/// What `kernport cache build` has made: a kernel library, or an image with its description.
std::shared_ptr<Build> load_from_cache(const fs::path& path);

/// The kernels of an image's build that a declaration fits, with its types.
std::shared_ptr<Build> declare_kernel(const Build& build, const std::string& declaration);

}  // namespace kp
