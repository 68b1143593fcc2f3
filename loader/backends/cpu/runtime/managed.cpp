// Advice about managed memory. Nothing moves, so it is only kept to be read back.
#include <algorithm>
#include <span>
#include <vector>

#include "backends/cpu/runtime/capture.hpp"
#include "backends/cpu/runtime/memory.hpp"
#include "backends/cpu/runtime/properties.hpp"

namespace kp::runtime {
namespace {

constexpr size_t advice_page = 4096;

/// Empty for variables and Kernport's own buffers, which take advice and forget it.
std::span<PageAdvice> advised_pages(const void* address, size_t size) {
  require(size > 0);
  require_range(address, size, false, true);
  const auto allocation = Allocation::at(address);
  if (!allocation) return {};
  require(allocation->kind == Allocation::Kind::managed);
  allocation->advice.resize((allocation->size - 1) / advice_page + 1);
  const auto offset =
      static_cast<size_t>(static_cast<const std::byte*>(address) - allocation->address);
  return std::span(allocation->advice)
      .first((offset + size - 1) / advice_page + 1)
      .subspan(offset / advice_page);
}

void set_advice(std::span<PageAdvice> pages, int PageAdvice::* field, int value) {
  for (PageAdvice& page : pages) page.*field = value;
}

/// The value that all the pages share, or else the default.
int common_advice(std::span<const PageAdvice> pages, int PageAdvice::* field) {
  const bool agree = !pages.empty() && std::ranges::all_of(pages, [&](const PageAdvice& page) {
    return page.*field == pages[0].*field;
  });
  return agree ? pages[0].*field : PageAdvice().*field;
}

int device_number(const cudaMemLocation& location) {
  require_location(location);
  return location.type == cudaMemLocationTypeDevice ? 0 : cudaCpuDeviceId;
}

int location_type(int device) {
  if (device == cudaInvalidDeviceId) return cudaMemLocationTypeInvalid;
  return device == cudaCpuDeviceId ? cudaMemLocationTypeHost : cudaMemLocationTypeDevice;
}

void prefetch(const void* address, size_t size, const cudaMemLocation& location) {
  set_advice(advised_pages(address, size), &PageAdvice::prefetched, device_number(location));
}

void get_range_attribute(void* data, size_t bytes, cudaMemRangeAttribute attribute,
                         std::span<const PageAdvice> pages) {
  require(data && bytes > 0 && bytes % sizeof(int) == 0);
  const std::span values(static_cast<int*>(data), bytes / sizeof(int));
  require(values.size() == 1 || attribute == cudaMemRangeAttributeAccessedBy);
  const int preferred = common_advice(pages, &PageAdvice::preferred);
  const int prefetched = common_advice(pages, &PageAdvice::prefetched);
  switch (attribute) {
    case cudaMemRangeAttributeReadMostly:
      values[0] = common_advice(pages, &PageAdvice::read_mostly);
      break;
    case cudaMemRangeAttributePreferredLocation:
    case cudaMemRangeAttributePreferredLocationId: values[0] = preferred; break;
    case cudaMemRangeAttributePreferredLocationType: values[0] = location_type(preferred); break;
    case cudaMemRangeAttributeLastPrefetchLocation:
    case cudaMemRangeAttributeLastPrefetchLocationId: values[0] = prefetched; break;
    case cudaMemRangeAttributeLastPrefetchLocationType:
      values[0] = location_type(prefetched);
      break;
    case cudaMemRangeAttributeAccessedBy: {
      std::vector<int> devices;
      if (common_advice(pages, &PageAdvice::accessed_by_host)) devices.push_back(cudaCpuDeviceId);
      if (common_advice(pages, &PageAdvice::accessed_by_device)) devices.push_back(0);
      devices.resize(values.size(), cudaInvalidDeviceId);
      std::ranges::copy(devices, values.begin());
      break;
    }
    default: refuse(cudaErrorInvalidValue);
  }
}

}  // namespace

STAND_IN(cudaMemAdvise, const void* address, size_t size, cudaMemoryAdvise advice,
         cudaMemLocation location) {
  const auto pages = advised_pages(address, size);
  switch (advice) {
    case cudaMemAdviseSetReadMostly: return set_advice(pages, &PageAdvice::read_mostly, 1);
    case cudaMemAdviseUnsetReadMostly: return set_advice(pages, &PageAdvice::read_mostly, 0);
    case cudaMemAdviseSetPreferredLocation:
      return set_advice(pages, &PageAdvice::preferred, device_number(location));
    case cudaMemAdviseUnsetPreferredLocation:
      return set_advice(pages, &PageAdvice::preferred, cudaInvalidDeviceId);
    case cudaMemAdviseSetAccessedBy:
    case cudaMemAdviseUnsetAccessedBy:
      return set_advice(pages,
                        device_number(location) == 0 ? &PageAdvice::accessed_by_device
                                                     : &PageAdvice::accessed_by_host,
                        advice == cudaMemAdviseSetAccessedBy ? 1 : 0);
    default: refuse(cudaErrorInvalidValue);
  }
}

STAND_IN(cudaMemPrefetchAsync, const void* address, size_t size, cudaMemLocation location,
         unsigned flags, cudaStream_t stream) {
  require(flags == 0);
  use_stream(stream);
  prefetch(address, size, location);
}

STAND_IN(cudaMemPrefetchBatchAsync, void** addresses, size_t* sizes, size_t count,
         cudaMemLocation* locations, size_t* first_indices, size_t location_count,
         unsigned long long flags, cudaStream_t stream) {
  require(addresses && sizes && locations && location_count > 0 && pointee(first_indices) == 0);
  require(count > 0 && flags == 0);
  refuse_if_capturing(*use_stream(stream));
  for (size_t index = 0, location = 0; index < count; ++index) {
    if (location + 1 < location_count && first_indices[location + 1] == index) ++location;
    prefetch(addresses[index], sizes[index], locations[location]);
  }
}

STAND_IN(cudaMemRangeGetAttribute, void* data, size_t bytes, cudaMemRangeAttribute attribute,
         const void* address, size_t size) {
  get_range_attribute(data, bytes, attribute, advised_pages(address, size));
}

STAND_IN(cudaMemRangeGetAttributes, void** data, size_t* bytes, cudaMemRangeAttribute* attributes,
         size_t count, const void* address, size_t size) {
  require(data && bytes && attributes);
  for (size_t index = 0; index < count; ++index)
    get_range_attribute(data[index], bytes[index], attributes[index], advised_pages(address, size));
}

STAND_IN(cudaStreamAttachMemAsync, cudaStream_t stream, void* address, size_t size,
         unsigned flags) {
  require(flags == cudaMemAttachGlobal || flags == cudaMemAttachHost ||
          flags == cudaMemAttachSingle);
  refuse_if_capturing(*use_stream(stream));
  require_range(address, std::max<size_t>(size, 1), false, true);
  if (const auto allocation = Allocation::at(address))
    require(allocation->kind == Allocation::Kind::managed);
}

}  // namespace kp::runtime
