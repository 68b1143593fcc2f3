#include "values/host_array.hpp"

#include <fmt/ranges.h>

#include "model/format_limits.hpp"
#include "model/layout.hpp"
#include "support/text.hpp"
#include "support/versioned_struct.hpp"
#include "values/encoder.hpp"
#include "values/scalar.hpp"

namespace kp {
namespace {

constexpr size_t most_axes = 64;

const Type& innermost(const Type& type) {
  const Type* part = &type;
  while (part->kind == Kind::array) part = part->element;
  return *part;
}

/// The extents of the arrays and vectors that nest in a type.
std::vector<int64_t> extents_in(const Type& type) {
  std::vector<int64_t> extents;
  for (const Type* part = &type; part->kind == Kind::array; part = part->element)
    extents.push_back(static_cast<int64_t>(part->count()));
  return extents;
}

/// Whether the bytes of a host's record are those of a library's type.
bool is_stated_layout(const Type& given, const Type& type) {
  return (given.kind == Kind::record || given.kind == Kind::opaque) &&
         !layout_difference(given, type);
}

/// A list whose items have names is one element of a struct.
bool is_row(const kp_value& value, const Type& type) {
  if (value.tag != KP_VALUE_LIST || (value.count > 0 && !value.as.items)) return false;
  return value.count == 0 || !value.as.items[0].name || innermost(type).kind != Kind::record;
}

std::vector<int64_t> shape_of_list(const kp_value& list, const Type& type) {
  std::vector<int64_t> shape{list.count};
  for (const kp_value* row = &list; row->count > 0 && is_row(row->as.items[0], type);) {
    if (shape.size() == most_axes) throw Mismatch("the data has more than 64 axes");
    row = row->as.items;
    shape.push_back(row->count);
  }
  shape.resize(shape.size() - std::min(extents_in(type).size(), shape.size() - 1));
  return shape;
}

template <class Visit>
void visit_items(const kp_value& value, Shape shape, Visit& visit) {
  if (shape.empty()) {
    visit(value);
  } else if (value.tag == KP_VALUE_LIST && value.count == shape[0] &&
             (value.count == 0 || value.as.items)) {
    for (const kp_value& item : std::span(value.as.items, value.count))
      visit_items(item, shape.subspan(1), visit);
  } else {
    throw Mismatch(fmt::format("the data is ragged: not every row has a length of {}", shape[0]));
  }
}

/// Returns the end of what it has written.
std::byte* gather_rows(std::byte* out, const std::byte* in, Shape shape, const int64_t* strides,
                       size_t size) {
  if (shape.empty()) return std::copy_n(in, size, out);
  for (int64_t i = 0; i < shape[0]; ++i)
    out = gather_rows(out, in + i * strides[0], shape.subspan(1), strides + 1, size);
  return out;
}

}  // namespace

HostArray::HostArray(const kp_host_array* given)
    : fields_(read_struct<kp_host_array>(given, "kp_host_array")) {
  const auto require = [](bool holds, const char* what) {
    if (!holds) fail(KP_ARGUMENT_ERROR, "a kp_host_array needs {}", what);
  };
  require(!has(~uint32_t{KP_ARRAY_READ_ONLY | KP_ARRAY_CONVERT | KP_ARRAY_COPY | KP_ARRAY_TEXT |
                         KP_ARRAY_NO_ROOM | KP_ARRAY_LENT}),
          "flags that Kernport knows");
  require(!has(KP_ARRAY_CONVERT) || has(KP_ARRAY_COPY), "KP_ARRAY_COPY with KP_ARRAY_CONVERT");
  const kp_value* value = fields_.value;
  require(!value || value->tag < KP_VALUE_ARRAY, "a `value` that is no host array");
  if (value && has(KP_ARRAY_CONVERT)) {
    require(value->tag == KP_VALUE_LIST && (value->count == 0 || value->as.items),
            "a list as the `value` to convert");
    return;
  }
  require(fields_.rank <= most_axes && (fields_.rank == 0 || fields_.shape),
          "a shape of at most 64 axes");
  require(
      fields_.dtype == KP_BYTES ? fields_.rank == 1 && !has(KP_ARRAY_CONVERT) : !has(KP_ARRAY_TEXT),
      "one axis and no conversion for KP_BYTES, and those for text");
  type_ = &type_of_dtype(fields_.dtype == KP_BYTES ? kp_dtype{KP_UINT8} : fields_.dtype);
  require(fields_.data || size_in_bytes(*type_, shape()) == 0, "`data`");
}

bool HostArray::is_untyped() const {
  return has(KP_ARRAY_CONVERT) ||
         (fields_.dtype == KP_BYTES && has(KP_ARRAY_READ_ONLY | KP_ARRAY_COPY));
}

std::string HostArray::description() const {
  if (fields_.description) return fields_.description;
  return type_ ? with_article(type_->name) + " array" : "a list";
}

bool HostArray::is_contiguous() const {
  return size_in_bytes(*type_, shape()) == 0 ||
         is_row_major(shape(), fields_.strides, static_cast<int64_t>(type_->size));
}

Elements HostArray::gathered() const {
  Elements own{type_,
               {shape().begin(), shape().end()},
               {static_cast<std::byte*>(fields_.data), size_in_bytes(*type_, shape())}};
  if (is_contiguous()) return own;
  own.copy.resize(own.bytes.size());
  gather_rows(own.copy.data(), own.bytes.data(), shape(), fields_.strides, type_->size);
  own.bytes = own.copy;
  return own;
}

Elements HostArray::with_gaps() const {
  const int64_t length = spanned_length(*type_, shape(), fields_.strides);
  return {type_,
          {length},
          {static_cast<std::byte*>(fields_.data), static_cast<size_t>(length) * type_->size}};
}

kp_value HostArray::plain_value(std::optional<Decoder>& keeper) const {
  if (fields_.value) return *fields_.value;
  const auto length =
      static_cast<uint32_t>(fields_.rank > 0 ? std::min<int64_t>(fields_.shape[0], UINT32_MAX) : 0);
  const bool packed = fields_.dtype == KP_BYTES;
  size_t parts = 1;
  for (const int64_t extent : shape())
    parts = std::min(parts * std::clamp<size_t>(static_cast<size_t>(extent), 1, limits::parts),
                     limits::parts);
  // Nothing that large fits, so its length is enough for the message.
  if (parts == limits::parts) return {packed ? KP_VALUE_BYTES : KP_VALUE_LIST, length};
  if (type_->kind == Kind::unknown) return {KP_VALUE_OTHER, 0, {.text = fields_.description}};
  if (packed) return {KP_VALUE_BYTES, length, {.text = static_cast<const char*>(fields_.data)}};
  const Elements own = gathered();
  kp_value value =
      keeper.emplace(std::vector(own.bytes.begin(), own.bytes.end())).nested(*type_, shape());
  if (fields_.rank == 0 && type_->is_number()) value.count = type_->dtype;
  return value;
}

Elements HostArray::in_place(const Type& target, bool may_have_gaps) const {
  if (type_->kind == Kind::unknown)
    throw Mismatch(fmt::format("Kernport has no dtype for {}. Convert it first.", type_->name));
  if (!is_contiguous() && !may_have_gaps)
    throw Mismatch("it needs " + describe_strided(shape(), fields_.strides));
  Elements own = is_contiguous() ? gathered() : with_gaps();
  if (!target.has_values()) return own;
  if (fields_.dtype == KP_BYTES) {
    own.type = &target;
    own.shape = shape_as(target);
  } else if (const Type& part = part_of(target); is_stated_layout(*type_, part)) {
    own.type = &part;
  } else if (type_->kind == Kind::record && part.kind == Kind::record) {
    throw Mismatch(fmt::format("it needs {} elements, and has another layout: {}", part.name,
                               layout_difference(*type_, part).value_or("")));
  }
  return own;
}

const Type& HostArray::part_of(const Type& type) const {
  const bool is_whole = type_->kind == Kind::array || is_stated_layout(*type_, type);
  return *(is_whole ? &type : &innermost(type));
}

std::vector<int64_t> HostArray::shape_as(const Type& type) const {
  if (!type_) return shape_of_list(*fields_.value, type);
  std::vector<int64_t> own(shape().begin(), shape().end());
  if (fields_.dtype == KP_BYTES) {
    const auto size = static_cast<size_t>(own[0]);
    if (size % type.size == 0) return {static_cast<int64_t>(size / type.size)};
    throw Mismatch(fmt::format("{} is not a whole number of {} elements, which take {} each",
                               counted(size, "byte"), type.name, type.size));
  }
  if (&part_of(type) == &type) return own;
  const std::vector<int64_t> extents = extents_in(type);
  if (own == std::vector<int64_t>{0}) return own;
  if (own.size() <= extents.size() || !std::equal(extents.rbegin(), extents.rend(), own.rbegin())) {
    throw Mismatch(fmt::format("for {} elements the data needs the shape (n, {}), and has ({})",
                               type.name, fmt::join(extents, ", "), fmt::join(own, ", ")));
  }
  own.resize(own.size() - extents.size());
  return own;
}

Elements HostArray::converted(const Type& type, const Device& device) const {
  Elements made{&type, shape_as(type)};
  const bool from_list = !type_;
  const Type& part = from_list ? type : part_of(type);
  Elements own = from_list ? Elements() : gathered();
  if (!from_list &&
      (fields_.dtype == KP_BYTES || type_ == &part || is_stated_layout(*type_, part))) {
    own.type = &type;
    own.shape = made.shape;
    return own;
  }
  made.copy.resize(size_in_bytes(type, made.shape));
  made.bytes = made.copy;
  Encoder encoder(device);
  size_t done = 0;
  const auto store = [&](const kp_value& value) {
    try {
      encoder.store(part, value, &made.copy[done]);
    } catch (const Mismatch& mismatch) {
      throw Mismatch(fmt::format("the element at index {} {}", done / type.size, mismatch.text()));
    }
    done += part.size;
  };
  if (from_list) {
    visit_items(*fields_.value, made.shape, store);
  } else if (type_->is_number()) {
    for (size_t at = 0; at < own.bytes.size(); at += type_->size)
      store(load_scalar(*type_, &own.bytes[at]));
  } else if (type_->kind == Kind::unknown) {
    throw Mismatch(fmt::format("cannot convert {} elements to {}", type_->name, type.name));
  } else {
    Decoder decoder({own.bytes.begin(), own.bytes.end()});
    const kp_value all = decoder.elements(*type_);
    for (const kp_value& value : std::span(all.as.items, all.count)) store(value);
  }
  made.is_encoded = true;
  made.references = encoder.references();
  return made;
}

}  // namespace kp
