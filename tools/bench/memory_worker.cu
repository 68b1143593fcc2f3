// Copies and allocations from C++. A copy's name is such as "native-up-4096".
#include <cstring>
#include <kernport/kernport.hpp>
#include <numeric>

#include "protocol.hpp"

constexpr size_t most = size_t{1} << 30U;

struct Host {
  explicit Host(bool pinned) {
    for (uint64_t** side : {&data, &back}) {
      if (!pinned || cudaMallocHost(side, most) != cudaSuccess) *side = new uint64_t[most / 8];
      std::iota(*side, *side + most / 8, 0);
    }
  }

  uint64_t* data = nullptr;
  uint64_t* back = nullptr;
};

Outcome run_copy(const std::string& contender, int count) {
  static const Host pageable(false);
  static const Host pinned(true);
  static const auto whole = kernport::empty<uint64_t>(most / 8);
  static void* native = nullptr;
  if (!native) cudaMalloc(&native, most);

  const size_t size = std::stoul(contender.substr(contender.rfind('-') + 1));
  const Host& host = contender.starts_with("pinned") ? pinned : pageable;
  const std::span data(host.data, size / 8);
  const std::span back(host.back, size / 8);
  for (size_t i = 0; i < data.size(); i += 512) ++data[i];  // so that no earlier copy is right
  const auto buffer = whole.rows(0, static_cast<int64_t>(data.size()));
  const bool own = contender.starts_with("kernport");
  const bool up = contender.find("-up-") != std::string::npos;

  const double up_seconds = seconds_for(1, [&] {
    seconds_for(up ? count : 1, [&] {
      own ? buffer.write(data)
          : void(cudaMemcpy(native, data.data(), size, cudaMemcpyHostToDevice));
    });
    cudaDeviceSynchronize();
  });
  const double down_seconds = seconds_for(up ? 1 : count, [&] {
    own ? buffer.read(back) : void(cudaMemcpy(back.data(), native, size, cudaMemcpyDeviceToHost));
  });
  return {up ? up_seconds : down_seconds, std::memcmp(data.data(), back.data(), size) == 0};
}

Outcome run_allocation(int count) {
  const auto make = [] { return kernport::empty<float>(1 << 20); };
  const uint64_t before = kernport::device().memory().used;
  const double seconds = seconds_for(count, make);
  const auto held = make();
  return {seconds, kernport::device().memory().used == before + (4 << 20)};
}

int main() {
  serve([](const std::string& contender, int count) {
    return contender == "allocate" ? run_allocation(count) : run_copy(contender, count);
  });
}
