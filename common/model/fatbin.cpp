#include "model/fatbin.hpp"

#include <algorithm>
#include <climits>
#include <cstring>

#include "support/elf_check.hpp"
#include "support/opened_library.hpp"

namespace kp {
namespace {

struct Header {
  uint32_t magic;
  uint16_t version;
  uint16_t header_size;
  uint64_t size;
};

struct ItemHeader {
  uint16_t kind;
  uint16_t version;
  uint32_t header_size;
  uint64_t padded_size;
  uint32_t packed_size;
  uint32_t options_offset;
  uint32_t code_version;
  uint32_t architecture;
  uint64_t name;
  uint64_t flags;
  uint64_t reserved;
  uint64_t unpacked_size;
};

constexpr uint16_t ptx_kind = 1;
constexpr uint16_t cubin_kind = 2;
constexpr uint64_t lz4_flag = 0x2000;
constexpr uint64_t zstd_flag = 0x8000;

std::string_view take(std::string_view& bytes, uint64_t count) {
  if (count > bytes.size()) fail(KP_LIBRARY_ERROR, "its fatbin is truncated");
  return std::exchange(bytes, bytes.substr(count)).substr(0, count);
}

template <class T>
T take_header(std::string_view& bytes) {
  T header{};
  std::memcpy(&header, take(bytes, sizeof header).data(), sizeof header);
  if (header.header_size < sizeof header) fail(KP_LIBRARY_ERROR, "its fatbin is broken");
  take(bytes, header.header_size - sizeof header);
  return header;
}

}  // namespace

Fatbin::Fatbin(std::string_view bytes) {
  if (!bytes.starts_with(fatbin_magic)) fail(KP_LIBRARY_ERROR, "its fatbin is broken");
  const auto header = take_header<Header>(bytes);
  size = header.header_size + header.size;
  for (bytes = take(bytes, header.size); !bytes.empty();) {
    const auto item = take_header<ItemHeader>(bytes);
    std::string_view stored = take(bytes, item.padded_size);
    if (item.kind != ptx_kind && item.kind != cubin_kind) continue;
    if ((item.flags & (lz4_flag | zstd_flag)) != 0) stored = stored.substr(0, item.packed_size);
    const bool is_ptx = item.kind == ptx_kind;
    items.push_back({is_ptx, fmt::format("{}_{}", is_ptx ? "compute" : "sm", item.architecture),
                     stored, item.flags, item.unpacked_size});
  }
}

std::string Fatbin::ptx_for_cpu() const {
  const auto best = std::ranges::min_element(items, {}, [](const Item& item) {
    const int64_t later =
        std::stoll(item.architecture.substr(item.architecture.find('_') + 1)) - 80;
    return std::tuple(!item.is_ptx, later > 0, std::abs(later));
  });
  if (best == items.end() || !best->is_ptx) return "";
  std::string text = best->unpack();
  text.resize(std::min(text.find('\0'), text.size()));
  return text;
}

std::string Fatbin::Item::unpack() const {
  if ((flags & (lz4_flag | zstd_flag)) == 0) return std::string(stored);
  constexpr size_t best_ratio = 32768;  // of zstd, which is above lz4's
  if (size > INT_MAX || stored.size() > INT_MAX || size > stored.size() * best_ratio)
    fail(KP_LIBRARY_ERROR, "its fatbin is broken");
  std::string bytes(size, '\0');
  size_t done = 0;
  if ((flags & zstd_flag) != 0) {
    using Unpack = size_t(void*, size_t, const void*, size_t);
    done = OpenedLibrary("libzstd.so.1")
               .find<Unpack>("ZSTD_decompress")(bytes.data(), size, stored.data(), stored.size());
  } else {
    using Unpack = int(const char*, char*, int, int);
    done = static_cast<size_t>(OpenedLibrary("liblz4.so.1")
                                   .find<Unpack>("LZ4_decompress_safe")(
                                       stored.data(), bytes.data(), static_cast<int>(stored.size()),
                                       static_cast<int>(size)));
  }
  if (done != size) fail(KP_LIBRARY_ERROR, "its fatbin's compressed code is broken");
  return bytes;
}

}  // namespace kp
