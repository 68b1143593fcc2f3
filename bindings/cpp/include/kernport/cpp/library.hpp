#pragma once

#include <filesystem>
#include <functional>
#include <kernport/cpp/typed_kernel.hpp>
#include <sstream>

namespace kernport {

class Library;

/// Is given a library when it is loaded, and at each reload the new version before anything runs
/// it.
using OnLoad = std::function<void(const Library&)>;

/// How `load` builds sources, and sets the result up.
struct BuildOptions {
  std::vector<std::string> defines = {};  ///< such as "N=4"
  std::vector<std::string> include_dirs = {};
  std::vector<std::string> libraries = {};
  std::vector<std::string> arch = {};
  std::vector<std::string> instantiate = {};
  std::vector<std::string> exports = {};  ///< `export` is a keyword
  std::vector<std::string> target = {};
  std::vector<std::string> flags = {};
  std::vector<std::string> signatures = {};  ///< of a code image, such as "f(float* x, int n)"
  OnLoad on_load = {};

  /// These point into this.
  [[nodiscard]] std::vector<kp_build_option> raw() const {
    std::vector<kp_build_option> pairs;
    const auto add = [&](const char* name, const std::vector<std::string>& values) {
      for (const std::string& value : values) pairs.push_back({name, detail::c_text(value)});
    };
    add("defines", defines);
    add("include_dirs", include_dirs);
    add("libraries", libraries);
    add("arch", arch);
    add("instantiate", instantiate);
    add("export", exports);
    add("target", target);
    add("flags", flags);
    add("signatures", signatures);
    return pairs;
  }
};

/// The kernels of a file.
class Library : public detail::Owner<kp_library_release> {
 public:
  /// Takes over a handle.
  explicit Library(kp_library owned, OnLoad on_load = {})
      : Owner(owned), on_load_(std::move(on_load)) {
    if (on_load_) on_load_(*this);
  }

  /// Finds a kernel by its C++ name. Keep the result if you launch it often.
  Kernel operator[](const std::string& name) const {
    return Kernel(detail::get<kp_kernel>(kp_kernel_find, handle(), detail::c_text(name)));
  }

  /// The same, for a kernel that must have this type, such as `void(const float*, float*, int)`.
  template <class Signature>
  [[nodiscard]] TypedKernel<Signature> kernel(const std::string& name) const {
    return TypedKernel<Signature>((*this)[name]);
  }

  /// Builds those of the instances, such as "scale<float>", that it lacks, in one go.
  void instantiate(std::initializer_list<const char*> names) const {
    detail::check(kp_library_instantiate(handle(), names.begin(), names.size()));
  }

  /// The names of its kernels.
  [[nodiscard]] std::vector<std::string> kernels() const {
    std::istringstream lines(detail::get<const char*>(kp_library_kernel_names, handle()));
    std::vector<std::string> names;
    for (std::string name; std::getline(lines, name);) names.push_back(name);
    return names;
  }

  /// One of the types that its kernels and variables use, as the dtype of an AnyBuffer.
  [[nodiscard]] kp_dtype type(const std::string& name) const {
    return detail::get<kp_dtype>(kp_library_dtype, handle(), detail::c_text(name));
  }

  /// A __device__ or __constant__ variable, as a buffer.
  [[nodiscard]] AnyBuffer global(const std::string& name) const {
    return AnyBuffer(detail::get<kp_buffer>(kp_library_global, handle(), detail::c_text(name)));
  }

  /// JSON, as `kernport inspect --json` prints it.
  [[nodiscard]] std::string info() const {
    return detail::get<const char*>(kp_library_describe, handle());
  }

  /// The code that is loaded, for load_data in any process.
  [[nodiscard]] std::vector<std::byte> save() const {
    const char* data = nullptr;
    const auto size = detail::get<uint64_t>(kp_library_save, handle(), &data);
    const auto bytes = std::as_bytes(std::span(data, size));
    return {bytes.begin(), bytes.end()};
  }

  /// Puts what its files hold now in service, once `on_load` has set that up. Its kernels and bound
  /// launches then run the new code, and its variables start afresh. After an exception, the old
  /// version is still in service.
  void reload() const {
    const Library fresh(detail::get<kp_library>(kp_library_load_again, handle()), on_load_);
    detail::check(kp_library_reload(handle(), fresh.handle()));
  }

  /// Waits for its queued work, and unloads it. Using it or its kernels is then an error.
  void close() const { detail::check(kp_library_close(handle())); }

 private:
  OnLoad on_load_;
};

/// Builds .cu files into one library through the cache, and loads it.
inline Library load(std::span<const std::filesystem::path> paths,
                    const BuildOptions& options = {}) {
  std::vector<const char*> files;
  for (const std::filesystem::path& path : paths) files.push_back(detail::c_text(path.native()));
  const auto pairs = options.raw();
  return Library(detail::get<kp_library>(kp_library_load, files.data(), files.size(), pairs.data(),
                                         pairs.size()),
                 options.on_load);
}

/// Loads a kernel library or a code image, or builds a .cu file through the cache and loads the
/// result.
inline Library load(const std::filesystem::path& path, const BuildOptions& options = {}) {
  return load(std::span(&path, 1), options);
}

/// Loads a kernel library or a code image that is in memory.
inline Library load_data(std::span<const std::byte> data, const BuildOptions& options = {}) {
  const auto pairs = options.raw();
  return Library(detail::get<kp_library>(kp_library_load_data, data.data(), data.size(),
                                         pairs.data(), pairs.size()),
                 options.on_load);
}

/// Builds CUDA source that is given as text, through the cache.
inline Library compile(const std::string& source, const BuildOptions& options = {}) {
  const auto pairs = options.raw();
  return Library(detail::get<kp_library>(kp_library_compile, detail::c_text(source), pairs.data(),
                                         pairs.size()),
                 options.on_load);
}

}  // namespace kernport
