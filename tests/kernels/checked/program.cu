// A program with a bug, or with none, for each first argument. A mark ends each line that a test
// names.

#include <sys/wait.h>
#include <unistd.h>

#include <cstdio>
#include <cstdlib>
#include <functional>
#include <map>
#include <string>
#include <thread>

struct Body {
  float position[3];
  float mass;
};

struct Scene {
  int count;
  Body* bodies;
  const float* weights[2];
};

template <class T>
__global__ void shift(T* to, const T* from, int by) {
  to[threadIdx.x] = from[threadIdx.x + by];  // <shift>
}

namespace {
__global__ void weigh(Scene scene) {
  scene.bodies[threadIdx.x].mass = 1;  // <weigh>
}
}  // namespace

extern "C" __global__ void scribble(int value, const int* table) {
  const_cast<int*>(table)[threadIdx.x] = value;  // <scribble>
}

__global__ void collide(int* out) {
  *out = threadIdx.x;  // <collide>
}

__device__ int positives;
__device__ int kept[64];

__global__ void count(const int* values) {
  if (values[threadIdx.x] > 0) atomicAdd(&positives, 1);  // <count>
}

namespace {

constexpr int n = 64;
constexpr size_t bytes = n * sizeof(int);
constexpr size_t row = bytes / 4;
const int zeros[n] = {};

template <class T = int>
T* unwritten(size_t length = n) {
  T* address = nullptr;
  cudaMalloc(&address, length * sizeof(T));
  return address;
}

template <class T = int>
T* written(size_t length = n) {
  T* address = unwritten<T>(length);
  cudaMemset(address, 0, length * sizeof(T));
  return address;
}

template <class T = int>
void overrun() {
  shift<<<1, n>>>(written<T>(), written<T>(), 1);
}

void run_as_graph(const std::function<void(cudaStream_t)>& work, int times = 1) {
  cudaStream_t stream;
  cudaGraph_t graph;
  cudaGraphExec_t executable;
  cudaStreamCreate(&stream);
  cudaStreamBeginCapture(stream, cudaStreamCaptureModeRelaxed);
  work(stream);
  cudaStreamEndCapture(stream, &graph);
  cudaGraphInstantiate(&executable, graph);
  while (times-- > 0) cudaGraphLaunch(executable, stream);
  cudaStreamSynchronize(stream);
}

cudaPitchedPtr box(const int* values) { return {const_cast<int*>(values), row, row, 2}; }

/// Each writes all of 64 ints, less `lack` bytes of each row.
const std::map<std::string, void (*)(int*, size_t)> writers{
    {"copy", [](int* x, size_t lack) { cudaMemcpy(x, zeros, bytes - lack, cudaMemcpyDefault); }},
    {"set", [](int* x, size_t lack) { cudaMemsetAsync(x, 0, bytes - lack); }},
    {"copy_2d",
     [](int* x, size_t lack) {
       cudaMemcpy2D(x, row, zeros, row, row - lack, 4, cudaMemcpyDefault);
     }},
    {"set_2d", [](int* x, size_t lack) { cudaMemset2D(x, row, 0, row - lack, 4); }},
    {"copy_3d",
     [](int* x, size_t lack) {
       const cudaMemcpy3DParms copy{0,  {},     box(zeros),         0,
                                    {}, box(x), {row - lack, 2, 2}, cudaMemcpyDefault};
       cudaMemcpy3D(&copy);
     }},
    {"set_3d", [](int* x, size_t lack) { cudaMemset3D(box(x), 0, {row - lack, 2, 2}); }},
    {"kernel", [](int* x, size_t lack) { shift<<<1, n - lack / 4>>>(x, written(), 0); }},
    {"device_copy",
     [](int* x, size_t lack) {
       int* between = unwritten();
       cudaMemset(between, 0, bytes - lack);
       cudaMemset(x, 0, bytes);
       cudaMemcpy(x, between, bytes, cudaMemcpyDefault);
     }},
    {"symbol",
     [](int* x, size_t lack) {
       cudaMemset(x, 0, bytes - lack);
       cudaMemcpyToSymbol(kept, x, bytes, 0, cudaMemcpyDeviceToDevice);
       cudaMemset(x, 0, bytes);
       cudaMemcpyFromSymbol(x, kept, bytes, 0, cudaMemcpyDeviceToDevice);
     }},
    {"array",
     [](int* x, size_t lack) {
       const cudaChannelFormatDesc format = cudaCreateChannelDesc<int>();
       cudaArray_t array;
       cudaMallocArray(&array, &format, n / 4, 4);
       cudaMemcpy2DFromArray(x, row, array, 0, 0, row - lack, 4, cudaMemcpyDeviceToDevice);
     }},
    {"graph",
     [](int* x, size_t lack) {
       run_as_graph([=](cudaStream_t stream) {
         cudaMemsetAsync(x, 0, row, stream);
         cudaMemcpyAsync(x + n / 4, zeros, bytes - row - lack, cudaMemcpyDefault, stream);
       });
     }},
};

const std::map<std::string, void (*)(int**)> allocators{
    {"plain", [](int** x) { cudaMalloc(x, bytes); }},
    {"async", [](int** x) { cudaMallocAsync(x, bytes, nullptr); }},
    {"pitched",
     [](int** x) {
       size_t pitch;
       cudaMallocPitch(x, &pitch, bytes, 2);
     }},
    {"graph",
     [](int** x) {
       run_as_graph([=](cudaStream_t stream) { cudaMallocAsync(x, bytes, stream); });
     }},
    {"managed", [](int** x) { cudaMallocManaged(x, bytes); }},
    {"pinned", [](int** x) { cudaMallocHost(x, bytes); }},
};

/// Bytes that were never written go to the host, which overwrites them unseen.
void reuse_on_host() {
  int pageable[n];
  int *x = unwritten(), *managed, *pinned;
  cudaMallocManaged(&managed, bytes);
  cudaMallocHost(&pinned, bytes);
  cudaMemcpy(pageable, x, bytes, cudaMemcpyDefault);
  cudaMemcpy(pinned, x, bytes, cudaMemcpyDefault);
  shift<<<1, n>>>(managed, x, 0);
  cudaDeviceSynchronize();
  for (int i = 0; i < n; ++i) pageable[i] = pinned[i] = managed[i] = i;
  cudaMemcpy(x, pageable, bytes, cudaMemcpyDefault);
  for (const int* values : {x, managed, pinned}) count<<<1, n>>>(values);
}

void use_after_free(const std::string& allocator) {
  int* x;
  allocators.at(allocator)(&x);
  cudaMemset(x, 0, bytes);
  allocator == "pinned" ? cudaFreeHost(x) : cudaFree(x);
  for (int i = 0; i < 100; ++i) written();
  count<<<1, n>>>(x);
}

void end_by(const std::string& way) {
  if (way == "destructor") {
    std::atexit(overrun<>);
    return;
  }
  std::thread(overrun<>).join();
  if (way == "exit") std::exit(0);
  if (way == "quick_exit") std::quick_exit(0);
  if (way == "status") std::exit(7);
  if (fork() == 0) std::exit(0);
  int status = -1;
  wait(&status);
  std::printf("child %d\n", status);
}

}  // namespace

int main(int, char** words) {
  const std::string mode = words[1];
  if (mode == "repeat") {
    for (int i = 0; i < 3; ++i) overrun();
    overrun<double>();
    collide<<<1, n>>>(written());
  } else if (mode == "two") {
    collide<<<1, n>>>(written());
    overrun();
  } else if (mode == "names") {
    weigh<<<1, 11>>>({10, written<Body>(10)});
    scribble<<<1, n>>>(1, written());
  } else if (mode == "graph") {
    int *to = written(), *from = written();
    run_as_graph([=](cudaStream_t stream) { shift<<<1, n, 0, stream>>>(to, from, 1); }, 2);
  } else if (mode == "write") {
    int* x = unwritten();
    writers.at(words[2])(x, std::atoi(words[3]));
    count<<<1, n>>>(x);
  } else if (mode == "allocate") {
    int* x;
    allocators.at(words[2])(&x);
    count<<<1, n>>>(x);
  } else if (mode == "host") {
    reuse_on_host();
  } else if (mode == "freed") {
    use_after_free(words[2]);
  } else if (mode == "churn") {
    for (int i = 0; i < 10000; ++i) cudaFree(unwritten());
    for (int i = 0; i < 20; ++i) cudaFree(written<char>(32 << 20));
    if (std::system(("grep VmHWM /proc/" + std::to_string(getpid()) + "/status").c_str())) return 1;
  } else if (mode == "end") {
    end_by(words[2]);
  }
  std::printf("%s\n", cudaGetErrorName(cudaDeviceSynchronize()));
}
