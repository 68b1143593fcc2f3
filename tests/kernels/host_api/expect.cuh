#pragma once

#include <cstdio>
#include <map>
#include <string>
#include <vector>

inline int failures = 0;
inline std::map<std::string, void (*)()> cases;

#define CASE(name)                                              \
  void name();                                                  \
  const bool name##_listed = cases.emplace(#name, name).second; \
  void name()

#define OK(...) GIVES(cudaSuccess, __VA_ARGS__)
#define GIVES(expected, ...) gives(expected, (__VA_ARGS__), #__VA_ARGS__, __FILE__, __LINE__)
#define SAME(actual, ...) same(actual, __VA_ARGS__, #actual, __FILE__, __LINE__)
// A launch by <<<>>> has no value.
#define LAUNCH_GIVES(expected, ...) GIVES(expected, (__VA_ARGS__, cudaGetLastError()))

inline void gives(cudaError_t expected, cudaError_t actual, const char* call, const char* file,
                  int line) {
  if (actual != cudaSuccess) cudaGetLastError();
  if (actual == expected) return;
  ++failures;
  printf("%s:%d: %s gave %s\n", file, line, call, cudaGetErrorName(actual));
}

using Ints = std::vector<int>;

inline std::string shown(long double number) { return std::to_string(number); }
inline std::string shown(const void* address) { return std::to_string(size_t(address)); }
inline std::string shown(const std::string& text) { return text; }
inline std::string shown(const Ints& numbers) {
  std::string text;
  for (int number : numbers) text += std::to_string(number) + " ";
  return text;
}

template <class T>
void same(const T& actual, const std::common_type_t<T>& expected, const char* what,
          const char* file, int line) {
  if (actual == expected) return;
  ++failures;
  printf("%s:%d: %s is %s\n", file, line, what, shown(actual).c_str());
}

inline int* on_device(const Ints& values) {
  int* address = nullptr;
  OK(cudaMalloc(&address, values.size() * sizeof(int)));
  OK(cudaMemcpy(address, values.data(), values.size() * sizeof(int), cudaMemcpyHostToDevice));
  OK(cudaDeviceSynchronize());
  return address;
}

inline Ints fetched(const int* address, size_t count = 1) {
  Ints values(count, -1);
  OK(cudaDeviceSynchronize());
  OK(cudaMemcpy(values.data(), address, count * sizeof(int), cudaMemcpyDeviceToHost));
  return values;
}

inline Ints counting(int count) {
  Ints values;
  for (int i = 0; i < count; ++i) values.push_back(i);
  return values;
}

inline cudaStream_t new_stream(unsigned flags = cudaStreamDefault) {
  cudaStream_t stream = nullptr;
  OK(cudaStreamCreateWithFlags(&stream, flags));
  return stream;
}

inline cudaEvent_t new_event(unsigned flags = cudaEventDefault) {
  cudaEvent_t event = nullptr;
  OK(cudaEventCreateWithFlags(&event, flags));
  return event;
}

// Appends a decimal digit, so that a number shows the order of launches.
__global__ void append(int* x, int digit) { x[threadIdx.x] = 10 * x[threadIdx.x] + digit; }

__device__ int table[4] = {1, 2, 3, 4};
__constant__ int factor;
__managed__ int shared_count = 7;
