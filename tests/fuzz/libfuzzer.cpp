#include <cstdint>

#include "readers.hpp"

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  fuzz::readers.at(KERNPORT_READER)({data, data + size});
  return 0;
}
