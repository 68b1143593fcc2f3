#pragma once

#include "library/build.hpp"
#include "library/options.hpp"
#include "model/cache/cache.hpp"
#include "model/names.hpp"

namespace kp {

/// Source files and their options, which the cache turns into builds.
class Source {
 public:
  /// With no paths, `text` is the source.
  Source(const Strings& paths, Options options, std::string text = "");

  [[nodiscard]] const BuildRequest& request() const { return request_; }
  [[nodiscard]] const std::string& record() const { return record_; }

  /// The same request, for the files as they are now.
  [[nodiscard]] Source again() const { return Source(request_); }
  /// A build from these fails if a source or a header has changed since the first build, because
  /// one library would then run two texts.
  [[nodiscard]] Source with_instance(const std::string& name) const;
  [[nodiscard]] Source with_request(BuildRequest request, std::string purpose) const {
    Source other = *this;
    other.request_ = std::move(request);
    other.purpose_ = std::move(purpose);
    return other;
  }
  [[nodiscard]] std::shared_ptr<Build> build_for(const Device& device) const;
  [[nodiscard]] std::shared_ptr<Build> build_for_check() const;

  /// For the device that was in use when this was made.
  [[nodiscard]] std::shared_ptr<Build> build();

  /// Whether the options leave it to the device what is built, and `built` is not for this one.
  [[nodiscard]] bool needs_build(const Provenance& built, const Device& device) const;

 private:
  explicit Source(BuildRequest request) : request_(std::move(request)) {}
  void require_unchanged(const std::string& later_record = "") const;

  BuildRequest request_;
  std::string record_;   ///< the manifest of the first build
  std::string purpose_;  ///< of a later build, for messages
};

}  // namespace kp
