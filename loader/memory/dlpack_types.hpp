#pragma once

#include <array>

#include "model/type.hpp"

/// The layouts and numbers of DLPack 1. Debian 12 and Ubuntu 24.04 have only the header of 0.6.
namespace kp::dlpack {

enum : int32_t { on_cpu = 1, on_cuda = 2, on_cuda_host = 3, on_cuda_managed = 13 };
enum : uint64_t { flag_read_only = 1, flag_copied = 2 };

struct Tensor {
  std::byte* data;
  int32_t device_type;
  int32_t device_id;
  int32_t rank;
  uint8_t code;
  uint8_t bits;
  uint16_t lanes;
  int64_t* shape;
  int64_t* strides;  ///< in elements
  uint64_t byte_offset;
};

struct Legacy {
  Tensor tensor;
  void* context;
  void (*deleter)(Legacy*);
};

struct Versioned {
  uint32_t major;
  uint32_t minor;
  void* context;
  void (*deleter)(Versioned*);
  uint64_t flags;
  Tensor tensor;
};

/// Indexed by DLDataTypeCode.
inline constexpr std::array kinds{Kind::signed_integer, Kind::unsigned_integer,
                                  Kind::real,           Kind::none,
                                  Kind::bfloat,         Kind::complex,
                                  Kind::boolean,        Kind::none,
                                  Kind::none,           Kind::none,
                                  Kind::float8_e4m3,    Kind::none,
                                  Kind::float8_e5m2};

inline bool has_elements(const Tensor& tensor, const Type& type) {
  return tensor.code < kinds.size() && type.kind == kinds[tensor.code] &&
         8 * type.size == tensor.bits;
}
/// Fails with an ArgumentError if there is no such dtype.
const Type& element_type(const Tensor& tensor);

/// DLPackExchangeAPI. Its functions return 0 for success.
struct Exchange {
  uint32_t major;
  uint32_t minor;
  const Exchange* previous;
  std::array<void (*)(), 3> owning_functions;
  int (*view)(void* object, Tensor* out);  ///< may be null
  int (*current_stream)(int32_t device_type, int32_t device_id, void** out);
};

}  // namespace kp::dlpack
