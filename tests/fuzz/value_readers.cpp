#include <cstring>

#include "device/selection.hpp"
#include "readers.hpp"
#include "support/error.hpp"
#include "values/decoder.hpp"
#include "values/encoder.hpp"

using namespace kp;

namespace {

constexpr std::array names{"x", "v", "mode", "fast", "slow", ""};

std::vector<const Type*> make_types() {
  std::vector<const Type*> types;
  for (kp_dtype dtype = KP_BOOL; dtype <= KP_COMPLEX128; ++dtype)
    types.push_back(&type_of_dtype(dtype));
  const Type* real = &type_of_dtype(KP_FLOAT32);
  const Type* vector = &make_type({Kind::array, 12, "float3", real});
  const Type* mode = &make_type({Kind::enumeration,
                                 4,
                                 "Mode",
                                 &type_of_dtype(KP_INT32),
                                 false,
                                 {{"fast", nullptr, 0}, {"slow", nullptr, 7}}});
  const Type* record = &make_type({Kind::record,
                                   20,
                                   "Body",
                                   nullptr,
                                   false,
                                   {{"x", real, 0}, {"v", vector, 4}, {"mode", mode, 16}}});
  types.insert(types.end(),
               {vector, mode, record, &make_type({Kind::array, 40, "", record}),
                &make_type({Kind::opaque, 8, "Union"}), &make_type({Kind::pointer, 8, "", real}),
                &type_of_dtype(KP_FLOAT8_E4M3FN), &type_of_dtype(KP_FLOAT8_E5M2)});
  return types;
}

/// Makes tagged values of any tag and any bits, whose own pointers are sound.
class Values {
 public:
  explicit Values(std::string_view bytes) : bytes_(bytes) {}

  template <class T>
  T take() {
    T value{};
    const size_t count = std::min(sizeof value, bytes_.size());
    std::memcpy(&value, bytes_.data(), count);
    bytes_.remove_prefix(count);
    return value;
  }

  kp_value next(int depth) {
    static const std::array<char, 256> filler{};
    kp_value value{take<uint8_t>() % 21U};
    const auto small = take<uint8_t>();
    value.name = names[small % names.size()];
    if (value.tag == KP_VALUE_LIST || value.tag == KP_VALUE_RECORD ||
        value.tag == KP_VALUE_COMPLEX) {
      auto& items = lists_.emplace_back(depth < 4 ? take<uint8_t>() % 5 : 0);
      for (kp_value& item : items) item = next(depth + 1);
      value.count = static_cast<uint32_t>(items.size());
      value.as.items = items.data();
    } else if (value.tag == KP_VALUE_TEXT || value.tag == KP_VALUE_OTHER) {
      value.as.text = names[take<uint8_t>() % names.size()];
    } else if (value.tag == KP_VALUE_BYTES || value.tag == KP_VALUE_OBJECT) {
      value.count = small;
      value.as.text = filler.data();
    } else if (is_host_array(value)) {
      value.as.array = host_array(depth);
    } else {
      value.as.bits = take<uint64_t>();
    }
    return value;
  }

  /// Of any dtype and any strides, in memory that has room for them all.
  kp_host_array* host_array(int depth) {
    Array& array = arrays_.emplace_back();
    array.memory.fill(take<uint8_t>() % 2);
    for (int64_t& extent : array.shape) extent = take<uint8_t>() % 4;
    for (int64_t& stride : array.strides) stride = take<int8_t>() % 32;
    kp_host_array& fields = array.fields;
    fields = {sizeof fields,        &array.memory[array.memory.size() / 2],
              array.shape.data(),   take<uint8_t>() % 2 == 1 ? array.strides.data() : nullptr,
              take<uint8_t>() % 4U, take<uint8_t>() % (last_built_in + 1),
              take<uint8_t>() % 16U};
    if (depth < 4 && take<uint8_t>() % 2 == 1) fields.value = &(array.value = next(depth + 1));
    return &fields;
  }

 private:
  struct Array {
    kp_host_array fields;
    std::array<int64_t, 3> shape, strides;
    std::array<uint8_t, 1024> memory;
    kp_value value;
  };

  std::deque<Array> arrays_;
  std::string_view bytes_;
  std::deque<std::vector<kp_value>> lists_;
};

std::vector<std::byte> encode(const Type& type, const kp_value& value) {
  std::vector<std::byte> bytes(type.size);
  Encoder(find_device({DeviceKind::cpu})).store(type, value, bytes.data());
  return bytes;
}

}  // namespace

bool fuzz::read_values(std::string bytes) {  // NOLINT(performance-unnecessary-value-param)
  static const std::vector<const Type*> types = make_types();
  Values values(bytes);
  const Type& type = *types[values.take<uint8_t>() % types.size()];
  std::vector<std::byte> stored;
  try {
    const kp_value value = values.next(0);
    if (value.tag == KP_VALUE_ARRAY_ON_HOST) {
      const Elements elements =
          HostArray(value.as.array).converted(type, find_device({DeviceKind::cpu}));
      require(elements.bytes.size() == size_in_bytes(type, elements.shape),
              "an array fills its shape");
    }
    stored = encode(type, value);
  } catch (const Error& error) {
    require(error.status() == KP_ARGUMENT_ERROR,
            "a host array that makes no sense is a wrong argument");
    return false;
  } catch (const Mismatch& mismatch) {
    require(!mismatch.text().empty(), "a refusal has a message");
    return false;
  }
  Decoder decoder(stored);
  require(encode(type, decoder.value(type, false)) == stored, "what is read back stores the same");
  return true;
}
