#include "values/encoder.hpp"

#include <fmt/ranges.h>

#include <algorithm>
#include <cstring>
#include <set>

#include "device/selection.hpp"
#include "memory/texture.hpp"
#include "model/class_vectors.hpp"
#include "support/required.hpp"
#include "support/text.hpp"

namespace kp {
namespace {

[[noreturn, gnu::cold, gnu::noinline]] void refuse(const std::string& needs, const kp_value& value,
                                                   const std::string& advice = "") {
  throw Mismatch(fmt::format("needs {}, got {}{}", needs, describe_value(value), advice));
}

std::span<const kp_value> items_of(const kp_value& value) {
  return {value.as.items, value.as.items ? value.count : 0};
}

std::string names_of(const Type& type) {
  std::vector<std::string> names;
  for (const Member& member : type.members) names.push_back(member.name);
  return join(names, ", ");
}

/// For a pointer to arrays or vectors: a buffer of their elements, whose last axes are their
/// extents.
bool fits_as_rows(const Type& target, const Buffer& buffer, const kp_value& value) {
  std::vector<int64_t> extents;
  const Type* inner = &target;
  for (; inner->kind == Kind::array && inner != &buffer.type(); inner = inner->element) {
    extents.push_back(static_cast<int64_t>(inner->count()));
  }
  if (inner != &buffer.type()) return false;
  const auto& shape = buffer.shape();
  const bool fits = shape.size() == 1
                        ? buffer.size % target.size == 0
                        : shape.size() >= extents.size() &&
                              std::equal(extents.rbegin(), extents.rend(), shape.rbegin());
  if (fits) return true;
  refuse(fmt::format("a shape that ends in ({})", fmt::join(extents, ", ")), value,
         fmt::format(" of the shape ({})", fmt::join(shape, ", ")));
}

[[gnu::noinline]] void check_other_buffer(const Type& target, const Buffer& buffer,
                                          const kp_value& value) {
  const Type& given = buffer.type();
  const bool same_name = given.name == target.name;
  if (target.kind == Kind::none || ((target.kind == Kind::named || is_class_vector(target)) &&
                                    same_name && given.size == target.size))
    return;
  if (target.kind == Kind::named && target.size == 0) {
    if (same_name || given.dtype == KP_UINT8) return;
    refuse(target.name + " elements", value,
           ". The library does not tell their layout, so view the buffer as uint8.");
  }
  if (target.kind == Kind::pointer && given.kind == Kind::pointer &&
      target.element == given.element)
    return;
  if (target.kind == Kind::enumeration && &given == target.element) return;
  if (fits_as_rows(target, buffer, value)) return;
  refuse(target.name + " elements", value,
         same_name ? " from a library that defines that type differently"
                   : fmt::format(". Convert it, or create it as {}.", target.name));
}

[[noreturn, gnu::cold, gnu::noinline]] void refuse_host_memory(const kp_value& value) {
  refuse("the device's memory", value, ". Only a host function takes that.");
}

[[noreturn, gnu::cold, gnu::noinline]] void refuse_pointer(const Type& target,
                                                           const kp_value& value) {
  const bool number = value.tag == KP_VALUE_INTEGER || value.tag == KP_VALUE_UNSIGNED;
  refuse(target.kind == Kind::none ? "a buffer" : "a buffer of " + target.name, value,
         number ? ". A raw address goes in a Pointer." : "");
}

[[noreturn, gnu::cold, gnu::noinline]] void refuse_misaligned(const Type& type,
                                                              const kp_value& value,
                                                              uint64_t address) {
  refuse(
      fmt::format("memory that is aligned to {} bytes for {}", type.alignment, type.element->name),
      value,
      fmt::format(" that starts {} past such a place", counted(address % type.alignment, "byte")));
}

[[noreturn, gnu::cold, gnu::noinline]] void refuse_read_only(const std::string& given) {
  throw Mismatch(
      fmt::format("may be written, and got {}. Make the parameter const, or pass a copy.", given));
}

[[gnu::always_inline]] inline void store_address(const Type& type, const kp_value& value,
                                                 uint64_t address, std::byte* out) {
  if ((address & (type.alignment - 1)) != 0) refuse_misaligned(type, value, address);
  std::memcpy(out, &address, sizeof address);
}

/// What a parameter of 8 bytes is taken for, if a code image tells no more of it.
[[gnu::noinline]] const Type& unknown_pointer() {
  static const Type* const any =
      &make_type({Kind::pointer, sizeof(void*), "unknown*", &make_type({})});
  return *any;
}

/// A float8 as CUDA's struct for it has it.
bool store_float8_bits(const Type& type, const kp_value& value, std::byte* out) {
  const auto fields = value.tag == KP_VALUE_RECORD ? items_of(value) : std::span<const kp_value>();
  return type.is_float8() && fields.size() == 1 && fields[0].name &&
         std::strcmp(fields[0].name, float8_field) == 0 &&
         store_scalar(type_of_dtype(KP_UINT8), fields[0], out);
}

}  // namespace

const dlpack::Tensor& tensor_of(const kp_value& value) {
  const auto& tensor = *static_cast<const dlpack::Tensor*>(
      required(required(value.as.tensor, "tensor")->dlpack, "dlpack"));
  required(tensor.shape, static_cast<uint64_t>(tensor.rank), "shape");
  if (tensor.rank < 0) fail(KP_ARGUMENT_ERROR, "a tensor has a rank of {}", tensor.rank);
  return tensor;
}

const Encoder::Rare Encoder::none{};

[[gnu::hot, gnu::noinline]] void Encoder::store_other(const Type& type, const kp_value& value,
                                                      std::byte* out) {
  if (type.is_number() && store_scalar(type, value, out)) {
    const bool same_kind = type.is_real()
                               ? value.tag == KP_VALUE_REAL
                               : (type.kind == Kind::boolean) == (value.tag == KP_VALUE_BOOL);
    conversions_ += same_kind ? 0 : 1;
  } else if (value.tag == KP_VALUE_TENSOR && type.kind == Kind::pointer && borrowing_) {
    store_tensor(type, value, out);
  } else if (is_host_array(value)) {
    store_host_array(type, value, out);
  } else if (type.kind == Kind::pointer) {
    store_pointer(type, value, out);
  } else if (value.tag == KP_VALUE_OBJECT &&
             (goes_by_address(type) || type.kind == Kind::enumeration)) {
    store_object(type, value, out);
  } else if (!type.is_number()) {
    store_composite(type, value, out);
  } else if (!store_float8_bits(type, value, out)) {
    refuse(describe_scalar(type), value);
  }
}

[[gnu::hot]] bool Encoder::is_other_surely_refused(const Type& type, const kp_value& value) {
  const bool is_number = value.tag >= KP_VALUE_BOOL && value.tag <= KP_VALUE_REAL;
  const bool is_array = value.tag == KP_VALUE_BUFFER || value.tag == KP_VALUE_TENSOR;
  std::array<std::byte, sizeof(double)> unused;
  if (store_usual_scalar(type, value, unused.data())) return false;
  if (type.is_number()) return is_array || (is_number && !store_scalar(type, value, unused.data()));
  if (type.kind != Kind::pointer) return false;
  if (!is_array || !type.element->is_number()) return is_number;
  return !dlpack::has_elements(tensor_of(value), *type.element);
}

[[gnu::noinline]] void Encoder::store_any_buffer(const Type& type, const kp_value& value,
                                                 Buffer* borrowed, std::byte* out) {
  auto buffer = borrowed ? uncounted(borrowed) : handles::find<Buffer>(value.as.bits);
  check_buffer(type, buffer.get(), value);
  const Substitutes* substitutes = rare_ ? rare_->substitutes : nullptr;
  if (substitutes && substitutes->contains(buffer.get())) buffer = substitutes->at(buffer.get());
  store_address(type, value, use_buffer(type, std::move(buffer), out), out);
}

[[gnu::hot]] void Encoder::store_tensor(const Type& type, const kp_value& value, std::byte* out) {
  const dlpack::Tensor& tensor = tensor_of(value);
  const Shape shape(tensor.shape, static_cast<size_t>(tensor.rank));
  if (device_.kind() != DeviceKind::cuda || tensor.device_type != dlpack::on_cuda ||
      tensor.device_id != device_.identity().index || tensor.lanes != 1 || !tensor.data ||
      std::ranges::count(shape, 0) != 0 ||
      (!is_row_major(shape, tensor.strides, 1) && value.count != strides_are_checked))
    refuse("a dense array on the GPU in use, with elements", value);
  const Type& target = *type.element;
  if (!target.is_number() || !dlpack::has_elements(tensor, target))
    check_other_buffer(target, Buffer(nullptr, nullptr, dlpack::element_type(tensor), shape),
                       value);
  if (rarely(value.as.tensor->flags != 0) && !type.read_only) refuse_read_only("a read-only array");
  store_address(type, value, reinterpret_cast<uint64_t>(tensor.data) + tensor.byte_offset, out);
  arrays_.emplace_back(nullptr, &tensor, &target, !type.read_only, out);
  conversions_ += target.kind == Kind::none ? 1 : 0;
  value.as.tensor->written = type.read_only ? 0 : 1;
  hides_uses_ = true;
}

void Encoder::store_pointer(const Type& type, const kp_value& value, std::byte* out) {
  if (value.tag == KP_VALUE_BUFFER) return store_buffer(type, value, out);
  uint64_t address = 0;
  if (value.tag == KP_VALUE_ADDRESS) {
    address = value.as.bits;
    hides_uses_ = true;
    has_bare_addresses_ = has_bare_addresses_ || address != 0;
  } else if (value.tag == KP_VALUE_TEXT && value.as.text && host_stream_ && type.is_text()) {
    address = reinterpret_cast<uint64_t>(rare().texts.emplace_front(value.as.text).c_str());
  } else if (value.tag == KP_VALUE_HOST) {
    if (!host_stream_) refuse_host_memory(value);
    const auto buffer = handles::find<Buffer>(value.as.bits);
    check_buffer(type, buffer.get(), value);
    address = use_host_memory(buffer);
  } else if (value.tag != KP_VALUE_NULL) {
    refuse_pointer(*type.element, value);
  }
  store_address(type, value, address, out);
}

void Encoder::check_buffer(const Type& type, const Buffer* buffer, const kp_value& value) {
  const Type& target = *type.element;
  if (!buffer) refuse_pointer(target, value);
  if (&buffer->type() != &target) [[unlikely]]
    check_other_buffer(target, *buffer, value);
  if (&buffer->device() != &device_ && value.tag != KP_VALUE_HOST) [[unlikely]]
    check_device(*buffer->storage, value);
  if (buffer->is_read_only() && !type.read_only) refuse_read_only("a read-only array");
  conversions_ += target.kind == Kind::none ? 1 : 0;
}

uint64_t Encoder::use_buffer(const Type& type, std::shared_ptr<Buffer> buffer,
                             const std::byte* place) {
  const Type& target = *type.element;
  const Buffer& used = *buffer;
  if (used.size == 0) [[unlikely]] {
    arrays_.emplace_back(nullptr, nullptr, &target, false, place);
    return 0;
  }
  const bool is_declared = target.kind != Kind::none || &type != &unknown_pointer();
  arrays_.emplace_back(&used, nullptr, &target, !type.read_only && is_declared, place);
  uses_.emplace_back(std::move(buffer), Access{.writes = !type.read_only});
  if (used.type().holds_addresses) [[unlikely]]
    use_referenced(*used.storage);
  return reinterpret_cast<uint64_t>(used.address);
}

[[gnu::noinline]] uint64_t Encoder::use_host_memory(const SharedBuffer& buffer) {
  if (buffer->device().kind() != DeviceKind::cpu)
    throw Mismatch("needs the host's memory, got a buffer on " + buffer->device().id());
  rare().host_memory.push_front(buffer);
  return buffer->size == 0 ? 0 : reinterpret_cast<uint64_t>(buffer->address);
}

[[gnu::noinline]] void Encoder::store_host_array(const Type& type, const kp_value& value,
                                                 std::byte* out) {
  const HostArray array(value.as.array);
  const bool on_host = value.tag == KP_VALUE_ARRAY_ON_HOST;
  if (array.has(KP_ARRAY_TEXT) && !on_host && host_stream_ && type.is_text()) {
    const std::string text(static_cast<const char*>(array.fields().data),
                           static_cast<size_t>(array.shape()[0]));
    if (text.find('\0') != std::string::npos) throw Mismatch("is text with a NUL character in it");
    store_pointer(type, {KP_VALUE_TEXT, 0, {.text = text.c_str()}}, out);
  } else if (type.kind == Kind::pointer) {
    take_host_array(type, value, array, out);
  } else if (on_host) {
    throw Mismatch("is a value, and Host needs a pointer");
  } else if (type.is_unknown() && type.size == sizeof(void*) && !array.is_untyped() &&
             !array.shape().empty()) {
    take_host_array(unknown_pointer(), value, array, out);
  } else {
    std::optional<Decoder> keeper;
    store(type, array.plain_value(keeper), out);
  }
}

void Encoder::take_host_array(const Type& type, const kp_value& value, const HostArray& array,
                              std::byte* out) {
  const Type& target = *type.element;
  const bool on_host = value.tag == KP_VALUE_ARRAY_ON_HOST;
  if (on_host && !host_stream_) refuse_host_memory(value);
  if (host_arrays_ == HostArrays::none)
    refuse("a buffer", value,
           ": a bound launch or a graph takes buffers, and so does a stored pointer");
  if (host_arrays_ == HostArrays::typed && array.is_untyped())
    refuse("an array with a dtype of its own, to choose among overloads", value);
  if (array.has(KP_ARRAY_CONVERT) && !target.has_values()) refuse_pointer(target, value);
  if (array.has(KP_ARRAY_READ_ONLY) && !type.read_only && &type != &unknown_pointer())
    refuse_read_only(array.description());
  std::shared_ptr<const Elements> elements;
  std::vector<HostArgument>& taken = rare().host_arguments;
  const auto same = std::ranges::find(taken, value.as.array, &HostArgument::given);
  try {
    if (!array.has(KP_ARRAY_CONVERT)) {
      elements =
          std::make_shared<Elements>(array.in_place(target, value.count == strides_are_checked));
    } else if (same == taken.end()) {
      elements = std::make_shared<Elements>(
          array.converted(target, on_host ? find_device({DeviceKind::cpu}) : device_));
    } else {
      elements = same->elements;
    }
  } catch (const Mismatch& mismatch) {
    throw Mismatch("does not fit: " + mismatch.text());
  }
  if (elements->type != &target)
    check_other_buffer(target, Buffer(nullptr, nullptr, *elements->type, elements->shape), value);
  conversions_ += target.kind == Kind::none ? 1 : 0;
  if (elements->type->holds_addresses && !elements->is_encoded) has_bare_addresses_ = true;
  taken.push_back({value.as.array, array, std::move(elements), &type, on_host, out});
}

bool Encoder::may_write(const Buffer& buffer) const {
  const auto is_written = [&buffer](const Use& use) {
    return use.region.get() == &buffer && use.access.writes;
  };
  return std::ranges::any_of(arrays_,
                             [&buffer](const Array& array) {
                               return array.buffer == &buffer && array.declared_writable;
                             }) ||
         std::ranges::any_of(host_arguments(), [&](const HostArgument& argument) {
           return std::ranges::any_of(argument.elements->references, is_written);
         });
}

void Encoder::place(const HostArgument& argument, std::shared_ptr<Buffer> buffer) {
  const uint64_t address = argument.on_host
                               ? use_host_memory(buffer)
                               : use_buffer(*argument.pointer, std::move(buffer), argument.out);
  std::memcpy(argument.out, &address, sizeof address);
}

std::vector<Use> Encoder::references() const {
  std::vector<Use> all(uses_.begin(), uses_.end());
  if (has_bare_addresses_) all.push_back(bare_address);
  return all;
}

[[gnu::noinline]] void Encoder::use_referenced(const Storage& storage) {
  hides_uses_ = true;
  if (storage.is_exposed()) has_bare_addresses_ = true;
  std::set<const Region*> seen;
  for (std::vector<Use> found = storage.referenced(); !found.empty();) {
    const Use use = found.back();
    found.pop_back();
    if (!use.region) has_bare_addresses_ = true;
    if (!use.region || !seen.insert(use.region.get()).second) continue;
    uses_.push_back({use.region, {.writes = true}});
    std::ranges::copy(use.region->storage->referenced(), std::back_inserter(found));
  }
}

[[gnu::noinline]] void Encoder::check_device(const Storage& storage, const kp_value& value) const {
  Device& own = storage.device();
  if (own.is_lost()) throw Mismatch("is of a GPU that another library has reset since");
  const bool reachable = own.kind() == device_.kind() &&
                         (storage.kind() != MemoryKind::device || device_.has_peer(own));
  if (reachable) return;
  refuse("memory on " + device_.id(), value,
         fmt::format(" on {}. Copy it{}.", own.id(),
                     own.kind() == device_.kind() ? ", or enable peer access" : ""));
}

void Encoder::store_texture(const Type& type, const kp_value& value, std::byte* out) {
  uint64_t object = value.as.bits;
  if (value.tag == KP_VALUE_ADDRESS) {
    hides_uses_ = true;
  } else {
    const auto texture = value.tag == KP_VALUE_TEXTURE ? handles::find<Texture>(object) : nullptr;
    if (!texture) refuse("a Texture", value);
    if (const Device& own = texture->storage->device(); &own != &device_) {
      refuse("a texture on " + device_.id(), value, " on " + own.id());
    }
    const bool writes = type.kind == Kind::surface;
    object = writes ? texture->sampler().surface : texture->sampler().texture;
    if (object == 0) refuse("a surface", value, " that is an alias of a buffer");
    uses_.push_back({texture, {.writes = writes}});
  }
  std::memcpy(out, &object, sizeof object);
}

[[gnu::noinline]] void Encoder::store_composite(const Type& type, const kp_value& value,
                                                std::byte* out) {
  switch (type.kind) {
    case Kind::integer:
    case Kind::unknown: store_unknown(type, value, out); break;
    case Kind::stream: store_stream(value, out); break;
    case Kind::texture:
    case Kind::surface: store_texture(type, value, out); break;
    case Kind::enumeration: store_enum(type, value, out); break;
    case Kind::record: store_record(type, value, out); break;
    case Kind::opaque: store_bytes(type, value, out); break;
    default: store_sequence(type, value, out);
  }
}

/// Takes only a value that means the same whatever the type is, or that says what it is.
void Encoder::store_unknown(const Type& type, const kp_value& value, std::byte* out) {
  const bool integer = type.kind == Kind::integer;
  const bool may_point = type.size == sizeof(void*);
  const bool number = value.tag >= KP_VALUE_BOOL && value.tag <= KP_VALUE_REAL;
  const Type* own = number && value.count != 0 ? &type_of_dtype(value.count) : nullptr;
  if (own && own->is_number() && own->size == type.size && !(integer && own->is_real())) {
    store(*own, value, out);
  } else if (may_point && (value.tag == KP_VALUE_BUFFER || value.tag == KP_VALUE_ADDRESS ||
                           value.tag == KP_VALUE_NULL)) {
    store_pointer(unknown_pointer(), value, out);
  } else if (!integer && value.tag == KP_VALUE_BYTES) {
    store_bytes(type, value, out);
  } else if (own || !integer || may_point || !store_scalar(type, value, out)) {
    throw Mismatch(fmt::format(
        "is {}, and the code image tells no more of its type; got {}{}. Give the kernel's "
        "signature with the signatures option, or pass a typed scalar.",
        integer ? fmt::format("a {}-bit integer{}", 8 * type.size,
                              may_point ? " or a pointer" : " of either sign")
                : type.name,
        describe_value(value), own ? " as " + own->name : ""));
  }
}

void Encoder::store_bytes(const Type& type, const kp_value& value, std::byte* out) {
  if (value.tag != KP_VALUE_BYTES || value.count != type.size || !value.as.text) {
    const std::string bytes = counted(type.size, "byte");
    refuse(type.is_unknown() ? bytes : fmt::format("the {} of a {}", bytes, type.name), value);
  }
  std::memcpy(out, value.as.text, type.size);
  hides_uses_ = has_bare_addresses_ = true;
}

[[gnu::noinline]] void Encoder::store_object(const Type& type, const kp_value& value,
                                             std::byte* out) {
  if (value.count != type.size || !value.as.text)
    refuse(fmt::format("a {}, of {}", type.name, counted(type.size, "byte")), value);
  std::memcpy(out, value.as.text, type.size);
  if (type.holds_addresses) hides_uses_ = has_bare_addresses_ = true;
}

void Encoder::store_stream(const kp_value& value, std::byte* out) {
  const auto stream = value.tag == KP_VALUE_STREAM ? handles::find<Stream>(value.as.bits) : nullptr;
  if (stream ? &stream->device() != &device_ || stream->recording() : value.tag != KP_VALUE_NULL) {
    refuse("a stream of the device in use, or null for the current one", value);
  }
  if (stream) rare().streams.push_front(stream);
  Stream& chosen = stream ? *stream : host_stream_ ? *host_stream_ : device_.default_stream();
  void* native = chosen.native();
  std::memcpy(out, static_cast<void*>(&native), sizeof native);
}

void Encoder::store_enum(const Type& type, const kp_value& value, std::byte* out) {
  if (value.tag == KP_VALUE_TEXT && value.as.text) {
    const auto found = std::ranges::find(type.members, value.as.text, &Member::name);
    if (found != type.members.end()) {
      std::memcpy(out, &found->value, type.size);
      return;
    }
  }
  if (!store_scalar(*type.element, value, out)) {
    refuse(fmt::format("a {}: one of {}, or {}", type.name, names_of(type),
                       describe_scalar(*type.element)),
           value);
  }
  ++conversions_;
}

void Encoder::store_sequence(const Type& type, const kp_value& value, std::byte* out) {
  if (value.tag != KP_VALUE_LIST && is_class_vector(type)) {
    if (value.tag == KP_VALUE_BYTES) return store_bytes(type, value, out);
    std::vector<kp_value> items;
    if (const auto list = class_vector_as_list(type, value, items))
      return store_sequence(type, *list, out);
  }
  const bool complex = type.kind == Kind::complex;
  if (complex && value.tag != KP_VALUE_COMPLEX && store_scalar(*type.element, value, out)) {
    std::memset(out + type.element->size, 0, type.element->size);
    conversions_ += 2;
    return;
  }
  if (value.tag != (complex ? KP_VALUE_COMPLEX : KP_VALUE_LIST) ||
      items_of(value).size() != type.count()) {
    refuse(complex ? "a number in the range of " + type.name
                   : fmt::format("a sequence of {} ({})", counted(type.count(), "item"), type.name),
           value);
  }
  for (size_t i = 0; i < type.count(); ++i) {
    try {
      store(*type.element, value.as.items[i], out + i * type.element->size);
    } catch (Mismatch& mismatch) {
      mismatch.path.insert(0, fmt::format("[{}]", i));
      throw;
    }
  }
}

void Encoder::store_record(const Type& type, const kp_value& value, std::byte* out) {
  const auto items = value.tag == KP_VALUE_RECORD || value.tag == KP_VALUE_LIST
                         ? items_of(value)
                         : std::span<const kp_value>();
  if (value.tag != KP_VALUE_RECORD && (items.empty() || !items[0].name))
    refuse(fmt::format("a {}, with the fields {}", type.name, names_of(type)), value);
  std::memset(out, 0, type.size);
  const bool in_order =
      std::ranges::equal(items, type.members, [](const kp_value& item, const Member& member) {
        return item.name && is_name(item.name, member.name);
      });
  const auto name_of = [](const kp_value& item) {
    return std::string_view(item.name ? item.name : "");
  };
  std::string_view field;
  try {
    for (const kp_value& item : items.first(in_order ? 0 : items.size())) {
      field = name_of(item);
      if (std::ranges::count(type.members, field, &Member::name) == 0) {
        throw Mismatch(
            fmt::format("is not a field of {}, which has {}", type.name, names_of(type)));
      }
    }
    for (const Member& member : type.members) {
      field = member.name;
      const kp_value* item =
          in_order ? &items[static_cast<size_t>(&member - type.members.data())] : nullptr;
      for (const kp_value& each : items.first(in_order ? 0 : items.size())) {
        if (!is_name(each.name ? each.name : "", member.name)) continue;
        if (std::exchange(item, &each)) throw Mismatch("is given twice");
      }
      if (!item) throw Mismatch("is missing");
      store(*member.type, *item, out + member.value);
    }
  } catch (Mismatch& mismatch) {
    mismatch.path.insert(0, fmt::format(".{}", field));
    throw;
  }
}

}  // namespace kp
