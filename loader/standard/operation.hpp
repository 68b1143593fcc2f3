#pragma once

#include <boost/container/small_vector.hpp>
#include <boost/noncopyable.hpp>

#include "library/kernel_handle.hpp"
#include "values/uploads.hpp"

namespace kp {

/// The means of one call of a standard kernel: its arguments, its stream, and new buffers.
class Operation : boost::noncopyable {
 public:
  Operation(const char* name, std::span<const kp_value> arguments, bool may_collect)
      : name_(name), arguments_(arguments), may_collect_(may_collect) {}
  ~Operation();

  [[noreturn]] void refuse(const std::string& complaint) const;

  /// Checks their number, and uploads the host arrays among them. `parameters` has a letter for
  /// each: r for an array that is read, w for one that is written, i for indices, v for a value,
  /// and a for a last value, the axis, which may be left out.
  void take_arguments(std::string_view parameters);
  /// Updates the host arrays that have been written.
  void write_back();

  [[nodiscard]] const kp_value& argument(size_t index) const { return arguments_[index]; }
  /// Whether that argument is there, and not null.
  [[nodiscard]] bool has(size_t index) const {
    return index < arguments_.size() && arguments_[index].tag != KP_VALUE_NULL;
  }
  /// Each checks an argument, which messages call `name`. The first buffer decides the device.
  SharedBuffer buffer(size_t index, const char* name);
  /// Of 32- or 64-bit integers or floats; and with one axis too.
  SharedBuffer numbers(size_t index, const char* name);
  SharedBuffer line(size_t index, const char* name);
  [[nodiscard]] const Type& dtype(size_t index) const;
  void require_numbers(const Type& type, const char* name) const;
  template <class T>
  T scalar(kp_dtype dtype, const kp_value& value, const char* name) const {
    T result{};
    store(type_of_dtype(dtype), value, reinterpret_cast<std::byte*>(&result), name);
    return result;
  }
  void store(const Type& type, const kp_value& value, std::byte* out, const char* name) const;

  /// A kernel or a host function of a file of kernels/std, built for the type. These and `wait`
  /// come before all else, because only they can be left pending.
  KernelHandle& find(const char* file, const Type& type, const std::string& name);
  /// Of a file that is built once for all types.
  KernelHandle& find(const char* file, const std::string& name);
  /// For a result that the host reads. Fails while any library's graph records.
  void wait();
  void refuse_recording();

  std::shared_ptr<Buffer> allocate(const Type& type, Shape shape);
  /// An argument that stands for a buffer until this ends, or for a null pointer.
  kp_value pass(const SharedBuffer& buffer);
  /// Ends those arguments early, so that a later step can reuse their scratch memory.
  void end_passing();

  void launch(KernelHandle& kernel, size_t threads, std::initializer_list<kp_value> arguments);
  void launch(KernelHandle& kernel, size_t blocks, const std::array<size_t, 3>& block,
              std::span<const kp_value> arguments);
  kp_value call(KernelHandle& function, std::span<const kp_value> arguments);
  Stream& stream();

 private:
  const char* name_;
  std::span<const kp_value> arguments_;
  std::vector<kp_value> replaced_;  ///< the arguments, if there were host arrays among them
  std::forward_list<std::optional<Decoder>> values_;
  std::shared_ptr<Uploads> uploads_;
  bool may_collect_;
  bool has_allocated_ = false;
  std::shared_ptr<Stream> stream_;
  boost::container::small_vector<kp_buffer, 4> handles_;
};

/// Elements, and their int64 indices along an axis. One of the two may be null.
struct Found {
  SharedBuffer values;
  SharedBuffer indices;
};

inline size_t divide_up(size_t count, size_t divisor) { return (count + divisor - 1) / divisor; }

inline kp_value count_value(size_t count) { return {KP_VALUE_UNSIGNED, 0, {.bits = count}}; }
inline kp_value flag_value(bool flag) { return {KP_VALUE_BOOL, 0, {.bits = flag ? 1U : 0U}}; }

/// Results, which the caller releases. A list lasts until the thread's next one.
kp_value new_handle(const std::shared_ptr<Buffer>& buffer);
kp_value new_handles(const std::shared_ptr<Buffer>& first, const std::shared_ptr<Buffer>& second);

}  // namespace kp
