#include "device/cpu/cpu_device.hpp"

#include <malloc.h>

#include <cstdlib>

#include "device/cpu/cpu_code.hpp"
#include "device/cpu/cpu_stream.hpp"
#include "device/cpu/figures.hpp"
#include "engine/known_memory.hpp"
#include "engine/launch.hpp"
#include "engine/texture.hpp"
#include "support/error.hpp"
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

class CpuDevice final : public Device {
 public:
  explicit CpuDevice(int index) : Device({DeviceKind::cpu, index, cpu_name(), "cpu"}) {
    set_default_stream(std::make_shared<CpuStream>(*this));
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
    return allocate_aligned(size);
  }
  void deallocate(std::byte* memory, size_t /*size*/, MemoryKind /*kind*/,
                  Stream& /*stream*/) noexcept override {
    std::free(memory);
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

 private:
  void block() override { default_stream().synchronize(); }
};

}  // namespace

Device* start_cpu_device(int index) { return new CpuDevice(index); }

}  // namespace kp
