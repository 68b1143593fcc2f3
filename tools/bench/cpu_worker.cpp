// The CPU device beside OpenMP, OpenCL and plain C++.
#define CL_HPP_ENABLE_EXCEPTIONS
#define CL_HPP_TARGET_OPENCL_VERSION 300
#include <CL/opencl.hpp>
#include <algorithm>
#include <chrono>
#include <functional>
#include <iostream>
#include <kernport/kernport.hpp>
#include <map>
#include <numeric>
#include <random>

#include "protocol.hpp"

namespace {

/// Does the work `count` times, and returns its seconds. Throws if the result is wrong.
using Contenders = std::map<std::string, std::function<double(int count)>>;
using Floats = std::vector<float>;

double checked(double seconds, bool right) {
  if (!right) throw std::runtime_error("a result is wrong");
  return seconds;
}

/// Small whole numbers, whose sums are exact in any order.
Floats random_floats(size_t count) {
  std::minstd_rand random(count);
  Floats values(count);
  for (float& value : values) value = static_cast<float>(random() % 8);
  return values;
}

void add_saxpy(Contenders& all, const kernport::Library& lib) {
  static constexpr int n = 1 << 25;
  static const Floats x = random_floats(n);
  static const auto right = [](const Floats& y, int count) {
    return std::ranges::equal(
        x, y, [=](float a, float b) { return b == 2 * a * static_cast<float>(count); });
  };
  all["saxpy-other"] = [](int count) {
    Floats y(n);
    const double seconds = seconds_for(count, [&] {
#pragma omp parallel for
      for (size_t i = 0; i < n; ++i) y[i] += 2 * x[i];
    });
    return checked(seconds, right(y, count));
  };
  all["saxpy-kernport"] = [&lib](int count) {
    static const auto device_x = kernport::array(x);
    const auto y = kernport::zeros<float>(n);
    const auto saxpy = lib["saxpy"];
    const double seconds = seconds_for(count, [&] { saxpy({.threads = n}, 2, device_x, y, n); });
    return checked(seconds, right(y.to_vector(), count));
  };
}

void add_tours(Contenders& all, const kernport::Library& lib) {
  static constexpr size_t cities = 64;
  static constexpr size_t tours = 100000;
  static const Floats distances = random_floats(cities * cities);
  static std::vector<uint8_t> orders(tours * cities);
  static Floats expected(tours);
  // NOLINTNEXTLINE(bugprone-random-generator-seed): the same tours each run
  std::minstd_rand random(cities);
  for (size_t tour = 0; tour < tours; ++tour) {
    uint8_t* order = &orders[tour * cities];
    std::iota(order, order + cities, uint8_t{0});
    std::shuffle(order, order + cities, random);
    for (size_t i = 0; i < cities; ++i)
      expected[tour] += distances[order[i] * cities + order[(i + 1) % cities]];
  }
  all["tours-other"] = [](int count) {
    Floats lengths(tours);
    const double seconds = seconds_for(count, [&] {
#pragma omp parallel for
      for (size_t tour = 0; tour < tours; ++tour) {
        const uint8_t* order = &orders[tour * cities];
        float length = 0;
        for (size_t i = 0, from = order[cities - 1]; i < cities; from = order[i++])
          length += distances[from * cities + order[i]];
        lengths[tour] = length;
      }
    });
    return checked(seconds, lengths == expected);
  };
  all["tours-kernport"] = [&lib](int count) {
    static const auto device_distances = kernport::array(distances);
    static const auto device_orders = kernport::array(orders);
    const auto lengths = kernport::zeros<float>(tours);
    const auto score = lib["score_tours"];
    const double seconds = seconds_for(count, [&] {
      score({.threads = tours}, device_distances, device_orders, lengths, cities, tours);
    });
    return checked(seconds, lengths.to_vector() == expected);
  };
}

void add_reduce(Contenders& all, const kernport::Library& lib) {
  static constexpr size_t n = 1 << 22;
  static constexpr size_t block = 256;
  static const Floats x = random_floats(n);
  static Floats expected(n / block);
  for (size_t i = 0; i < n; ++i) expected[i / block] += x[i];
  all["reduce-other"] = [](int count) {
    Floats sums(n / block);
    const double seconds = seconds_for(count, [&] {
#pragma omp parallel for
      for (size_t i = 0; i < n / block; ++i)
        sums[i] = std::accumulate(&x[i * block], &x[i * block] + block, 0.0F);
    });
    return checked(seconds, sums == expected);
  };
  all["reduce-kernport"] = [&lib](int count) {
    static const auto device_x = kernport::array(x);
    const auto sums = kernport::zeros<float>(n / block);
    const auto reduce = lib["reduce"];
    const double seconds =
        seconds_for(count, [&] { reduce({.grid = n / block, .block = block}, device_x, sums, n); });
    return checked(seconds, sums.to_vector() == expected);
  };
}

template <class Number>
std::vector<Number> random_numbers(size_t count) {
  std::mt19937 random(count);
  std::vector<Number> values(count);
  for (Number& value : values) value = static_cast<Number>(random());
  return values;
}

void add_sort(Contenders& all, const std::string& folder) {
  static constexpr int n = 1'000'000;
  static const auto keys = random_numbers<int>(n);
  static auto expected = keys;
  std::ranges::stable_sort(expected);
  all["sort-other"] = [](int /*count*/) {
    auto own = keys;
    const double seconds = seconds_for(1, [&] { std::sort(own.begin(), own.end()); });
    return checked(seconds, own == expected);
  };
  all["sort-kernport"] = [folder](int /*count*/) {
    static const auto sort = kernport::load(folder + "/cpu_sort.cu")["sort_keys"];
    const auto own = kernport::array(keys);
    const double seconds = seconds_for(1, [&] { sort.call(own, n); });
    return checked(seconds, own.to_vector() == expected);
  };
}

void add_serial(Contenders& all, const kernport::Library& lib) {
  static constexpr int n = 1 << 21;
  static const auto x = random_numbers<unsigned>(n);
  static const auto mixed = [](unsigned value, unsigned next) {
    return (value ^ next) * 16777619 + (value >> 7U);
  };
  static const unsigned expected = std::accumulate(x.begin(), x.end(), 0U, mixed);
  all["serial-other"] = [](int count) {
    volatile unsigned hash = 0;
    const double seconds =
        seconds_for(count, [&] { hash = std::accumulate(x.begin(), x.end(), 0U, mixed); });
    return checked(seconds, hash == expected);
  };
  all["serial-kernport"] = [&lib](int count) {
    static const auto device_x = kernport::array(x);
    const auto hash = kernport::zeros<unsigned>(1);
    const auto one_thread = lib["one_thread"];
    const double seconds =
        seconds_for(count, [&] { one_thread({.threads = 1}, device_x, hash, n); });
    return checked(seconds, hash.to_vector()[0] == expected);
  };
}

cl::Kernel opencl_matmul(const std::string& folder) {
  const std::string source = R"(
    #define __shared__ __local
    #define __syncthreads() barrier(CLK_LOCAL_MEM_FENCE)
    #define threadIdx (int2)(get_local_id(0), get_local_id(1))
    #define blockIdx (int2)(get_group_id(0), get_group_id(1))
    __kernel void matmul(__global const float* a, __global const float* b, __global float* c, int n) {
    #include "tiled_matmul.inc"
    })";
  const cl::Program program(source);
  program.build(("-I " + folder).c_str());
  return {program, "matmul"};
}

void add_matmul(Contenders& all, const kernport::Library& lib, const std::string& folder) {
  static constexpr int n = 512;
  static constexpr size_t size = size_t{n} * n;
  static Floats a = random_floats(size);
  static Floats expected(size);
  for (size_t i = 0; i < size; ++i) {
    for (size_t j = 0; j < n; ++j) expected[i / n * n + j] += a[i] * a[i % n * n + j];
  }
  all["matmul-other"] = [folder](int count) {
    static cl::KernelFunctor<cl::Buffer, cl::Buffer, cl::Buffer, int> matmul(opencl_matmul(folder));
    Floats c(size);
    const cl::Buffer in(a.begin(), a.end(), true);
    const cl::Buffer out(c.begin(), c.end(), false);
    const double seconds = seconds_for(
        count, [&] { matmul({cl::NDRange(n, n), cl::NDRange(16, 16)}, in, in, out, n).wait(); });
    cl::copy(out, c.begin(), c.end());
    return checked(seconds, c == expected);
  };
  all["matmul-kernport"] = [&lib](int count) {
    const auto in = kernport::array(a);
    const auto out = kernport::zeros<float>(size);
    const auto matmul = lib["matmul"];
    const double seconds = seconds_for(count, [&] { matmul({.threads = {n, n}}, in, in, out, n); });
    return checked(seconds, out.to_vector() == expected);
  };
}

}  // namespace

int main(int /*argc*/, char** argv) try {
  const std::string folder = argv[1];
  const auto lib = kernport::load(folder + "/cpu_kernels.cu");
  Contenders all;
  add_saxpy(all, lib);
  add_tours(all, lib);
  add_reduce(all, lib);
  add_sort(all, folder);
  add_serial(all, lib);
  add_matmul(all, lib, folder);
  // A wrong result throws.
  serve([&](const std::string& name, int count) { return Outcome{all.at(name)(count), true}; });
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 1;
}
