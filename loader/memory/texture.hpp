#pragma once

#include <boost/noncopyable.hpp>

#include "memory/buffer.hpp"

namespace kp {

/// Texels, and how they are sampled. As a Region it stands for all of them.
class Texture : public Region, boost::noncopyable {
 public:
  static constexpr HandleKind handle_kind = HandleKind::texture;

  /// Copies `source`, unless it is to be an alias of it.
  static std::shared_ptr<Texture> create(const SharedBuffer& source,
                                         const kp_texture_options& options);

  Texture(const Buffer& source, const kp_cpu_texture& layout);
  ~Texture() override;

  [[nodiscard]] const Sampler& sampler() const { return *sampler_; }
  [[nodiscard]] const kp_cpu_texture& layout() const { return layout_; }
  /// That of the buffers that it is copied from and to.
  [[nodiscard]] const Type& type() const { return type_; }
  [[nodiscard]] Shape shape() const { return shape_; }

  void write(const SharedBuffer& source) const;
  void read(const SharedBuffer& destination) const;

 private:
  /// From the buffer to the texels.
  [[nodiscard]] Transfer transfer_from(const Buffer& buffer) const;

  const Type& type_;
  std::vector<int64_t> shape_;
  kp_cpu_texture layout_;
  bool read_only_;
  std::shared_ptr<Sampler> sampler_;
};

}  // namespace kp
