// Host functions for a script to call. Compiled with a default stream for each thread.
#include <thread>

__global__ void store(int* x, int value) { *x = value; }

cudaStream_t kept;

extern "C" {

// Reports the errors of what follows a fault.
void fault_then_release(int* errors) {
  int* x = nullptr;
  cudaStream_t stream;
  cudaMalloc(&x, sizeof(int));
  cudaStreamCreate(&stream);
  store<<<1, 1>>>(x + 1, 0);
  errors[0] = cudaDeviceSynchronize();
  errors[1] = cudaFree(x);
  errors[2] = cudaStreamDestroy(stream);
}

void store_from_a_thread(int* x, int value) {
  std::thread([=] { store<<<1, 1>>>(x, value); }).join();
}

void keep_stream(cudaStream_t stream) { kept = stream; }
void store_on_kept_stream(int* x, int value) { store<<<1, 1, 0, kept>>>(x, value); }

// Only a thread's own default stream can be captured. Returns the number of nodes.
int capture_default_stream(int* x) {
  cudaGraph_t graph = nullptr;
  size_t nodes = 0;
  cudaStreamBeginCapture(nullptr, cudaStreamCaptureModeGlobal);
  store<<<1, 1>>>(x, 1);
  cudaMemsetAsync(x, 1, sizeof *x);
  cudaStreamEndCapture(cudaStreamPerThread, &graph);
  cudaGraphGetNodes(graph, nullptr, &nodes);
  cudaGraphDestroy(graph);
  return nodes;
}

void make_a_sparse_array() {
  cudaArray_t array;
  const cudaChannelFormatDesc format = cudaCreateChannelDesc<float>();
  cudaMallocArray(&array, &format, 64, 64, cudaArraySparse);
}
}
