#include "device/cpu/cpu_stream.hpp"

#include <pthread.h>
#include <sys/sysinfo.h>

#include <cstdlib>
#include <cstring>

#include "support/error.hpp"

namespace kp {
namespace {

constexpr size_t cuda_alignment = 256;

struct Cores {
  std::mutex mutex;
  WorkerPool pool;
};

/// A forked child has none of its parent's threads, and starts afresh.
Cores*& cores() {
  static Cores* instance = [] {
    pthread_atfork(nullptr, nullptr, [] { cores() = new Cores; });
    return new Cores;
  }();
  return instance;
}

uint64_t memory_and_swap() {
  struct sysinfo info{};
  sysinfo(&info);
  return (uint64_t{info.totalram} + info.totalswap) * info.mem_unit;
}

void copy_in_turn(void* to, const void* from, size_t size) {
  const CpuStream::Turn turn = CpuStream::wait_for_turn();
  std::memmove(to, from, size);
}

}  // namespace

CpuStream::Turn CpuStream::wait_for_turn() {
  return {std::unique_lock(cores()->mutex), cores()->pool};
}

std::byte* CpuStream::allocate(size_t size) {
  // Linux may grant what it does not have, and end the process when that is touched.
  static const uint64_t total = memory_and_swap();
  void* memory = nullptr;
  if (size > total || posix_memalign(&memory, cuda_alignment, size) != 0) {
    fail(KP_OUT_OF_MEMORY_ERROR,
         "out of memory while allocating {} bytes on the CPU, which has {} in all", size, total);
  }
  return static_cast<std::byte*>(memory);
}

void CpuStream::deallocate(std::byte* memory) noexcept { std::free(memory); }

void CpuStream::zero(std::byte* memory, size_t size) {
  const Turn turn = wait_for_turn();
  std::memset(memory, 0, size);
}

void CpuStream::copy(std::byte* to, const std::byte* from, size_t size) {
  copy_in_turn(to, from, size);
}

void CpuStream::upload(std::byte* to, const void* from, size_t size) {
  copy_in_turn(to, from, size);
}

void CpuStream::download(void* to, const std::byte* from, size_t size) {
  copy_in_turn(to, from, size);
}

}  // namespace kp
