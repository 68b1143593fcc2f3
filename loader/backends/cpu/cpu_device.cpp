#include "backends/cpu/cpu_device.hpp"

#include <malloc.h>

#include <cstdlib>
#include <map>

#include "backends/cpu/async_stream.hpp"
#include "backends/cpu/cores/figures.hpp"
#include "backends/cpu/cpu_code.hpp"
#include "backends/cpu/cpu_stream.hpp"
#include "backends/cpu/engine/known_memory.hpp"
#include "backends/cpu/engine/launch.hpp"
#include "backends/cpu/engine/texture.hpp"
#include "support/error.hpp"
#include "support/file.hpp"
#include "support/huge_pages.hpp"

namespace kp {
namespace {

std::byte* allocate_aligned(size_t size) {
  void* memory = nullptr;
  if (!fits_in_memory(size) || posix_memalign(&memory, cuda_alignment, size) != 0) return nullptr;
  prefer_huge_pages(static_cast<std::byte*>(memory), size);
  return static_cast<std::byte*>(memory);
}

struct CpuSampler final : Sampler {
  std::unique_ptr<std::byte, void (*)(void*)> own_texels{nullptr, std::free};
  engine::KnownMemory known;
  engine::Texture object;
};

/// An order that the nodes allow, and that is as far from the recorded one as is easy. A kernel
/// that breaks the promise of a const pointer then shows it without a GPU.
std::vector<size_t> latest_first(const std::vector<Node>& nodes) {
  std::vector<size_t> depths;
  std::vector<size_t> order(nodes.size());
  for (size_t index = 0; index < nodes.size(); ++index) {
    size_t depth = 0;
    for (const size_t earlier : nodes[index].after) depth = std::max(depth, depths[earlier] + 1);
    depths.push_back(depth);
    order[nodes.size() - 1 - index] = index;
  }
  std::ranges::stable_sort(order, {}, [&](size_t index) { return depths[index]; });
  return order;
}

class CpuDevice : public Device {
 public:
  CpuDevice(int index, bool is_asynchronous)
      : Device({DeviceKind::cpu, index, cpu_name(), "cpu", is_asynchronous}) {
    if (!is_asynchronous) set_default_stream(std::make_shared<CpuStream>(*this));
  }

  [[nodiscard]] Properties properties() const override {
    return {static_cast<int64_t>(WorkerPool::cores()), Limits::device_threads, Limits().shared,
            static_cast<int64_t>(system_memory().total), false};
  }

  void execute(std::function<void()>&& job) override { Cores::get().execute(std::move(job)); }

  std::shared_ptr<Stream> create_stream(int /*priority*/) override {
    return std::make_shared<CpuStream>(*this);
  }

  std::shared_ptr<Stream> wrap_stream(void* native) override {
    if (native) fail(KP_ARGUMENT_ERROR, "a CUDA stream cannot be used on {}", id());
    return default_stream().shared_from_this();
  }

  std::shared_ptr<Event> mark_own() override { return default_stream().mark(false); }
  void await() override { default_stream().await(); }

  ReadyKernel prepare(const kp_function& function, const Provenance& /*provenance*/) override {
    return prepare_cpu_stub(function);
  }

  std::unique_ptr<Module> load_module(const std::string& image, const std::string& name,
                                      const Provenance& /*provenance*/) override {
    return load_cpu_module(image, name);
  }

  uint64_t occupancy(void* /*function*/, uint32_t /*threads*/, uint32_t /*shared*/) override {
    return 1;
  }

  uint64_t max_resident_blocks(void* /*function*/, uint32_t /*threads*/,
                               uint32_t /*shared*/) override {
    return engine::max_resident_blocks;
  }

  Replay compile(std::vector<Node> nodes) override {
    const std::vector<size_t> order = latest_first(nodes);
    return [order, all = std::move(nodes)](Stream& stream) {
      for (const size_t index : order) all[index].run(stream);
    };
  }

  std::byte* allocate(size_t size, MemoryKind /*kind*/, Stream& /*stream*/) override {
    std::byte* memory = allocate_aligned(size);
    if (!memory) return nullptr;
    engine::KnownMemory known(memory, size);
    const std::scoped_lock guard(lock_);
    allocations_.emplace(memory, std::move(known));
    return memory;
  }
  void deallocate(std::byte* memory, size_t /*size*/, MemoryKind /*kind*/,
                  Stream& /*stream*/) noexcept override {
    free_now(memory);
  }
  std::shared_ptr<void> admit(const std::byte* address, size_t size, bool writable) override {
    return std::make_shared<engine::KnownMemory>(address, size, writable);
  }
  MemoryFigures memory() override {
    const SystemMemory system = system_memory();
    return {system.total, system.free, account().used};
  }
  void trim() override { malloc_trim(0); }
  MemoryKind classify(const std::byte* /*address*/, size_t /*size*/) override {
    return MemoryKind::device;
  }

  std::unique_ptr<Sampler> create_sampler(const kp_cpu_texture& layout) override {
    auto sampler = std::make_unique<CpuSampler>();
    kp_cpu_texture placed = layout;
    if (layout.rank > 0) {
      sampler->own_texels.reset(allocate_aligned(size_in_bytes(layout)));
      placed.texels = sampler->own_texels.get();
      if (!placed.texels) return nullptr;
      sampler->known = {placed.texels, size_in_bytes(layout)};
    }
    sampler->object = engine::Texture(placed);
    sampler->texture = sampler->object.handle();
    sampler->surface = layout.rank > 0 ? sampler->texture : 0;
    sampler->texels = static_cast<std::byte*>(placed.texels);
    return sampler;
  }

  bool can_access(const Device& peer) override { return peer.kind() == DeviceKind::cpu; }

 protected:
  void free_now(std::byte* memory) {
    {
      const auto known = (void(std::scoped_lock(lock_)), allocations_.extract(memory));
    }
    std::free(memory);
  }

 private:
  void block() override { default_stream().synchronize(); }

  SpinLock lock_;
  std::map<const std::byte*, engine::KnownMemory> allocations_;
};

/// The same under KERNPORT_CPU_ASYNC. The layers above treat it as they do a GPU.
class AsyncCpuDevice final : public CpuDevice {
 public:
  explicit AsyncCpuDevice(int index) : CpuDevice(index, true) {
    set_default_stream(new_stream(Scheduler::Kind::default_queue));
  }

  void execute(std::function<void()>&& job) override { job(); }
  std::shared_ptr<Stream> create_stream(int /*priority*/) override {
    return new_stream(Scheduler::Kind::blocking);
  }
  std::shared_ptr<Stream> create_stream_apart() override {
    return new_stream(Scheduler::Kind::apart);
  }
  Stream& idle_stream() override { return *idle_; }
  std::shared_ptr<Stream> default_owners_stream() override { return host_; }
  void synchronize_on_request() override {
    Device::synchronize_on_request();
    scheduler_.report_failure();
  }
  void refuse_after_fork() const override { scheduler_.refuse_after_fork(); }

  void deallocate(std::byte* memory, size_t /*size*/, MemoryKind /*kind*/,
                  Stream& stream) noexcept override try {
    if (stream.done()) return free_now(memory);
    static_cast<AsyncStream&>(stream).enqueue([this, memory] { free_now(memory); });
  } catch (const std::exception&) {  // NOLINT(bugprone-empty-catch): work may still use it
  }

 private:
  /// It leaves a fault for a wait whose caller can report it.
  void block() override { Scheduler::wait_for(scheduler_.ends(nullptr)); }
  std::shared_ptr<Stream> new_stream(Scheduler::Kind kind) {
    return std::make_shared<AsyncStream>(*this, scheduler_, kind);
  }

  Scheduler scheduler_;
  std::shared_ptr<Stream> idle_ = new_stream(Scheduler::Kind::apart);
  std::shared_ptr<Stream> host_ = std::make_shared<HostOrder>(*this, scheduler_);
};

}  // namespace

Device* start_cpu_device(int index) {
  static const bool is_asynchronous = environment_switch("KERNPORT_CPU_ASYNC", false);
  return is_asynchronous ? new AsyncCpuDevice(index) : new CpuDevice(index, false);
}

}  // namespace kp
