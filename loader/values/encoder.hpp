#pragma once

#include <boost/container/small_vector.hpp>
#include <boost/noncopyable.hpp>
#include <forward_list>
#include <map>
#include <memory>

#include "device/borrowing.hpp"
#include "memory/buffer.hpp"
#include "memory/dlpack_types.hpp"
#include "model/signature.hpp"
#include "values/host_array.hpp"
#include "values/mismatch.hpp"
#include "values/scalar.hpp"

namespace kp {

/// The DLTensor of a KP_VALUE_TENSOR.
const dlpack::Tensor& tensor_of(const kp_value& value);

/// In the `count` of an array's value: the rules of a shaped kernel have checked its strides, so
/// the kernel gets its first element's address whatever they are.
inline constexpr uint32_t strides_are_checked = 0x5712DE5;

/// A host array that has passed its checks for a pointer, and has no buffer yet.
struct HostArgument {
  kp_host_array* given;
  HostArray array;
  std::shared_ptr<const Elements> elements;
  const Type* pointer;
  bool on_host;    ///< whether a host function follows the pointer itself
  std::byte* out;  ///< where its address goes
};

/// Turns a host's values into the bytes of declared types. All of Kernport's rules for what fits
/// what are here, in scalar.cpp and in host_array.cpp.
class Encoder : boost::noncopyable {
 public:
  /// With `host_stream` the values are for a host function, whose null stream stands for that one.
  /// With `borrowing`, that keeps the buffers alive, and this must not outlast it. Only then does
  /// it take tensors.
  explicit Encoder(const Device& device, Stream* host_stream = nullptr,
                   Borrowing* borrowing = nullptr)
      : device_(device), host_stream_(host_stream), borrowing_(borrowing) {}

  [[gnu::always_inline]] ~Encoder() = default;

  [[gnu::always_inline]] void store(const Type& type, const kp_value& value, std::byte* out) {
    if (usually(value.tag == KP_VALUE_BUFFER) && usually(type.kind == Kind::pointer)) {
      store_buffer(type, value, out);
    } else if (rarely(!store_usual_scalar(type, value, out))) {
      store_other(type, value, out);
    }
  }
  /// True only if store() would refuse the value. It spares an overload a trial and its exception.
  [[nodiscard]] static bool is_surely_refused(const Type& type, const kp_value& value,
                                              Borrowing& borrowing) {
    if (value.tag != KP_VALUE_BUFFER || type.kind != Kind::pointer)
      return is_other_surely_refused(type, value);
    if (!type.element->is_number()) return false;
    const Buffer* buffer = borrowing.find<Buffer>(value.as.bits);
    return !buffer || &buffer->type() != type.element;
  }
  /// For the bytes at `to`, which are a copy of what `other` has stored at `from`.
  void take_uses(const Encoder& other, const std::byte* to, const std::byte* from) {
    for (const auto& [region, access] : other.uses_)
      uses_.push_back({region->shared_from_this(), access});
    if (other.rare_) rare().streams = other.rare_->streams;
    arrays_ = other.arrays_;
    for (Array& array : arrays_) array.place = to + (array.place - from);
    hides_uses_ = other.hides_uses_;
    has_bare_addresses_ = other.has_bare_addresses_;
  }

  [[nodiscard]] const Device& device() const { return device_; }

  /// Which host arrays a pointer takes. Among overloads, only one with a dtype of its own does.
  enum class HostArrays : uint8_t { none, typed, all };
  void take_host_arrays(HostArrays which) { host_arrays_ = which; }
  /// Those that it has taken, each of which is then to be given its buffer with `place`.
  [[nodiscard]] std::span<const HostArgument> host_arguments() const {
    return rarely(rare_ != nullptr) ? rare_->host_arguments : std::span<const HostArgument>();
  }
  void place(const HostArgument& argument, std::shared_ptr<Buffer> buffer);

  /// Has other buffers stored in the place of some.
  using Substitutes = std::map<const Region*, std::shared_ptr<Buffer>>;
  void substitute(const Substitutes& substitutes) { rare().substitutes = &substitutes; }

  /// The buffers and textures that the values lead to.
  [[nodiscard]] std::span<const Use> uses() const { return {uses_.data(), uses_.size()}; }
  /// A buffer that was given for a pointer, null if it is empty or a tensor, and what that points
  /// to.
  struct Array {
    Array(const Buffer* own, const dlpack::Tensor* borrowed, const Type* element, bool writable,
          const std::byte* out)
        : buffer(own), tensor(borrowed), target(element), declared_writable(writable), place(out) {}

    const Buffer* buffer;
    const dlpack::Tensor* tensor;
    const Type* target;
    bool declared_writable;
    const std::byte* place;  ///< where its address was stored
  };
  [[nodiscard]] std::span<const Array> arrays() const { return {arrays_.data(), arrays_.size()}; }
  /// Whether it has stored the buffer for a pointer that is declared, and not to const.
  [[nodiscard]] bool may_write(const Buffer& buffer) const;
  /// Whether they may lead to memory that is not among those.
  [[nodiscard]] bool hides_uses() const { return hides_uses_; }
  /// Whether they may lead to memory that is no buffer's.
  [[nodiscard]] bool has_bare_addresses() const { return has_bare_addresses_; }
  /// For the storage that its bytes go to: the uses, and `bare_address` if it has one.
  [[nodiscard]] std::vector<Use> references() const;
  /// The streams that it has stored for a host function.
  [[nodiscard]] const std::forward_list<std::shared_ptr<Stream>>& streams() const {
    return (rare_ ? *rare_ : none).streams;
  }
  /// The buffers that it has stored as the host's memory, which are not among the uses.
  [[nodiscard]] const std::forward_list<SharedBuffer>& host_memory() const {
    return (rare_ ? *rare_ : none).host_memory;
  }
  /// How many values it has changed in kind, as from an integer to a real.
  [[nodiscard]] size_t conversions() const { return conversions_; }

 private:
  /// What the usual launch has none of.
  struct Rare {
    const Substitutes* substitutes;
    std::vector<HostArgument> host_arguments;
    std::forward_list<std::shared_ptr<Stream>> streams;
    std::forward_list<SharedBuffer> host_memory;
    std::forward_list<std::string> texts;
  };
  static const Rare none;
  Rare& rare() {
    if (!rare_) rare_.reset(new Rare());
    return *rare_;
  }

  static bool is_other_surely_refused(const Type& type, const kp_value& value);
  /// Whether the buffer passes every check, and needs nothing noted but its use.
  [[nodiscard]] bool is_usual(const Type& type, const Buffer& buffer) const {
    return usually(&buffer.type() == type.element) && usually(&buffer.device() == &device_) &&
           usually(buffer.is_plain()) &&
           usually((reinterpret_cast<uint64_t>(buffer.address) & (type.alignment - 1)) == 0);
  }
  void store_buffer(const Type& type, const kp_value& value, std::byte* out) {
    Buffer* borrowed = usually(borrowing_) ? borrowing_->find<Buffer>(value.as.bits) : nullptr;
    if (!borrowed || !is_usual(type, *borrowed)) [[unlikely]]
      return store_any_buffer(type, value, borrowed, out);
    arrays_.emplace_back(borrowed, nullptr, type.element, !type.read_only, out);
    uses_.emplace_back(*borrowed, Access{.writes = !type.read_only});
    std::memcpy(out, static_cast<void*>(&borrowed->address), sizeof borrowed->address);
  }
  /// `borrowed` may be null.
  void store_any_buffer(const Type& type, const kp_value& value, Buffer* borrowed, std::byte* out);
  void store_tensor(const Type& type, const kp_value& value, std::byte* out);
  void store_other(const Type& type, const kp_value& value, std::byte* out);
  void store_pointer(const Type& type, const kp_value& value, std::byte* out);
  void store_unknown(const Type& type, const kp_value& value, std::byte* out);
  void store_bytes(const Type& type, const kp_value& value, std::byte* out);
  void store_object(const Type& type, const kp_value& value, std::byte* out);
  void store_stream(const kp_value& value, std::byte* out);
  void store_texture(const Type& type, const kp_value& value, std::byte* out);
  void check_buffer(const Type& type, const Buffer* buffer, const kp_value& value);
  uint64_t use_buffer(const Type& type, std::shared_ptr<Buffer> buffer, const std::byte* place);
  uint64_t use_host_memory(const SharedBuffer& buffer);
  void store_host_array(const Type& type, const kp_value& value, std::byte* out);
  void take_host_array(const Type& type, const kp_value& value, const HostArray& array,
                       std::byte* out);
  void use_referenced(const Storage& storage);
  void check_device(const Storage& storage, const kp_value& value) const;
  void store_enum(const Type& type, const kp_value& value, std::byte* out);
  void store_sequence(const Type& type, const kp_value& value, std::byte* out);
  void store_record(const Type& type, const kp_value& value, std::byte* out);
  void store_composite(const Type& type, const kp_value& value, std::byte* out);

  const Device& device_;
  Stream* host_stream_;
  Borrowing* borrowing_;
  size_t conversions_ = 0;
  bool hides_uses_ = false;
  bool has_bare_addresses_ = false;
  HostArrays host_arrays_ = HostArrays::none;
  RarelyOwned<Rare> rare_;
  PerArgument<Use> uses_;
  PerArgument<Array> arrays_;
};

}  // namespace kp
