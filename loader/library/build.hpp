#pragma once

#include <boost/noncopyable.hpp>
#include <deque>
#include <map>
#include <set>

#include "checking/sources.hpp"
#include "library/code_image.hpp"
#include "library/kernel.hpp"
#include "library/shared_object.hpp"

namespace kp {

/// One loaded build of a library. Whatever runs its code holds a reference to it.
class Build : public std::enable_shared_from_this<Build>, boost::noncopyable {
 public:
  /// `path` is empty for what did not come from a file. `bytes` are a checked kernel library.
  Build(fs::path path, std::string bytes);
  Build(fs::path path, CodeImage::Loaded loaded);
  /// The code stays until the work that its kernels have queued is done.
  ~Build();

  /// The same code, loaded again with variables of its own.
  [[nodiscard]] std::shared_ptr<Build> copy() const;
  /// Every device on which it may have work queued.
  [[nodiscard]] std::set<Device*> devices() const;

  [[nodiscard]] const fs::path& path() const { return path_; }
  [[nodiscard]] const Provenance& provenance() const { return provenance_; }
  /// Null for a kernel library.
  [[nodiscard]] const std::shared_ptr<CodeImage>& image() const { return image_; }
  /// Of the kernel library or the image; and what `kernport describe` has said of an image.
  [[nodiscard]] std::string bytes() const { return image_ ? image_->bytes() : object_->bytes(); }
  [[nodiscard]] const std::string& description() const { return description_; }
  /// What a check's report quotes. They are set before any kernel is found.
  [[nodiscard]] const checking::Sources& sources() const { return *sources_; }
  void set_sources(std::shared_ptr<const checking::Sources> own) { sources_ = std::move(own); }
  [[nodiscard]] std::deque<Kernel>& kernels() { return kernels_; }
  /// See Signature::template_head.
  [[nodiscard]] std::deque<Kernel>& templates() { return templates_; }
  /// Each has a launcher that gives its address.
  [[nodiscard]] std::deque<Kernel>& variables() { return variables_; }
  /// See KP_FUNCTION_UNLISTED.
  [[nodiscard]] std::deque<Kernel>& unlisted_variables() { return unlisted_variables_; }
  /// Those that have values, by name.
  [[nodiscard]] const std::map<std::string, const Type*>& types() const { return types_; }

 private:
  void take(Listing listing);
  void add_type(const Type* type);
  void add_type(const Parameter& typed);

  fs::path path_;
  std::shared_ptr<SharedObject> object_;
  std::shared_ptr<CodeImage> image_;
  std::string description_;
  Provenance provenance_;
  std::shared_ptr<const checking::Sources> sources_;
  std::deque<Kernel> kernels_;
  std::deque<Kernel> templates_;
  std::deque<Kernel> variables_;
  std::deque<Kernel> unlisted_variables_;
  std::map<std::string, const Type*> types_;
};

}  // namespace kp
