// The standard kernels from C++, and CUB called directly. Each call is waited for.
#include <cub/device/device_radix_sort.cuh>
#include <cub/device/device_reduce.cuh>
#include <cub/device/device_scan.cuh>
#include <kernport/kernport.hpp>
#include <numeric>
#include <random>

#include "protocol.hpp"

namespace standard = kernport::standard;
using Floats = kernport::Buffer<float>;

constexpr int n = 1 << 28;

/// For uniform numbers, the sum of the first ones is near half their count, and the sorted ones are
/// near their place's share.
bool is_near(float found, double expected) { return std::abs(found / expected - 1) < 1e-3; }
bool is_right(const std::string& name, const Floats& out) {
  const auto at = [&](size_t index) { return out.rows(index, index + 1).to_vector()[0]; };
  const double scale = name.ends_with("scan") ? n / 2 : 1;
  return is_near(at(n / 2), scale / 2) && is_near(at(n - 1), scale);
}

Outcome run_cub(const std::string& name, int count) {
  static const Floats x = standard::uniform<float>(n, 1);
  static const Floats out = kernport::empty<float>(n);
  static const Floats scratch = kernport::empty<float>(n + n / 4);
  static float* const pinned = [](float* memory = nullptr) {
    return cudaMallocHost(&memory, sizeof(float)) == cudaSuccess ? memory : nullptr;
  }();
  const auto* in = static_cast<const float*>(x.address());
  auto* to = static_cast<float*>(out.address());
  void* room = scratch.address();
  out.fill(0);
  kernport::synchronize();
  float sum = 0;
  if (name == "cub-pinned-sum") {
    *pinned = 0;
    const double seconds = seconds_for(count, [&] {
      size_t size = scratch.size() * sizeof(float);
      cub::DeviceReduce::Sum(room, size, in, pinned, n);
      cudaStreamSynchronize(nullptr);
    });
    return {seconds, is_near(*pinned, n / 2)};
  }
  const int kind = name == "cub-sum" ? 0 : name == "cub-scan" ? 1 : name == "cub-sort" ? 2 : 3;
  const double seconds = seconds_for(count, [&] {
    size_t size = scratch.size() * sizeof(float);
    if (kind == 0) cub::DeviceReduce::Sum(room, size, in, to, n);
    if (kind == 1) cub::DeviceScan::InclusiveSum(room, size, in, to, n);
    if (kind == 2) cub::DeviceRadixSort::SortKeys(room, size, in, to, n);
    if (kind == 3) cudaMemcpy(to, in, n * sizeof(float), cudaMemcpyDeviceToDevice);
    kind == 0 ? cudaMemcpy(&sum, to, sizeof sum, cudaMemcpyDeviceToHost) : cudaDeviceSynchronize();
  });
  if (kind == 3) return {seconds / 2, is_near(standard::sum(out), n / 2)};
  return {seconds, kind == 0 ? is_near(sum, n / 2) : is_right(name, out)};
}

Outcome run_standard(const std::string& name, int count) {
  static const Floats x = standard::uniform<float>(n, 1);
  float sum = 0;
  if (name == "sum")
    return {seconds_for(count, [&] { sum = standard::sum(x); }), is_near(sum, n / 2)};
  Floats out = kernport::zeros<float>(n);
  kernport::synchronize();
  const double seconds = seconds_for(count, [&] {
    name == "axpy" ? standard::axpy(2, x, out)
                   : void(out = name == "scan" ? standard::scan(x) : standard::sort(x));
    kernport::synchronize();
  });
  if (name == "axpy") return {seconds / 3, is_near(standard::sum(out), 1.0 * count * n)};
  return {seconds, is_right(name, out)};
}

/// The cities are on a line, one apart, so a tour's length can be found with no table.
Outcome run_tours() {
  constexpr int cities = 64;
  constexpr int count = 1'000'000;
  static std::vector<float> distances;
  static std::vector<uint8_t> tours;
  static std::vector<float> lengths(count);
  for (int i = distances.size(); i < cities * cities; ++i)
    distances.push_back(std::abs(i / cities - i % cities));
  for (std::minstd_rand random; tours.size() < size_t{cities} * count;) {
    tours.resize(tours.size() + cities);
    std::iota(tours.end() - cities, tours.end(), 0);
    std::shuffle(tours.end() - cities, tours.end(), random);
  }
  const auto score = [](int index, auto distance) {
    const uint8_t* tour = &tours[size_t{cities} * index];
    float length = distance(tour[cities - 1], tour[0]);
    for (int step = 1; step < cities; ++step) length += distance(tour[step - 1], tour[step]);
    return length;
  };
  const double seconds = seconds_for(1, [&] {
    for (int i = 0; i < count; ++i)
      lengths[i] = score(i, [](int a, int b) { return distances[a * cities + b]; });
  });
  return {seconds,
          lengths.back() == score(count - 1, [](int a, int b) { return std::abs(a - b); })};
}

int main() {
  serve([](const std::string& name, int count) {
    if (name == "tours") return run_tours();
    return name.starts_with("cub") || name == "copy" ? run_cub(name, count)
                                                     : run_standard(name, count);
  });
}
