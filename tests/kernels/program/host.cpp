#include <cuda_runtime_api.h>

cudaError_t import_memory() {
  cudaExternalMemory_t memory = nullptr;
  const cudaExternalMemoryHandleDesc description{};
  return cudaImportExternalMemory(&memory, &description);
}
