// Launches from C++, natively and through Kernport. workers.py has the protocol.
#include <algorithm>
#include <chrono>
#include <iostream>
#include <kernport/kernport.hpp>

#include "accumulate.cu"

constexpr int n = 32;

template <class Launch>
double seconds_for(int count, Launch launch) {
  const auto start = std::chrono::steady_clock::now();
  for (int i = 0; i < count; ++i) launch();
  return std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count();
}

int main(int /*argc*/, char** argv) {
  const std::vector<int> ones(n, 1);
  const auto kernel = kernport::load(argv[1])["accumulate"];
  const auto a = kernport::array(ones);
  const auto c = kernport::zeros<int>(n);
  int* native_a = nullptr;
  int* native_c = nullptr;
  cudaMalloc(&native_a, sizeof(int[n]));
  cudaMalloc(&native_c, sizeof(int[n]));
  cudaMemcpy(native_a, ones.data(), sizeof(int[n]), cudaMemcpyHostToDevice);

  std::string contender;
  for (int count = 0; std::cin >> contender >> count;) {
    std::vector<int> sums(n, 0);
    double seconds = 0;
    if (contender == "native") {
      cudaMemcpy(native_c, sums.data(), sizeof(int[n]), cudaMemcpyHostToDevice);
      seconds = seconds_for(count, [&] { accumulate<<<1, n>>>(native_a, native_a, native_c, n); });
      cudaMemcpy(sums.data(), native_c, sizeof(int[n]), cudaMemcpyDeviceToHost);
    } else {
      c.write(sums);
      seconds = seconds_for(count, [&] { kernel({.grid = 1, .block = n}, a, a, c, n); });
      sums = c.to_vector();
    }
    const bool right = std::ranges::count(sums, 2 * count) == n;
    std::cout << seconds << (right ? " right" : " wrong") << std::endl;
  }
}
