#include "backends/cuda/cuda_device.hpp"

#include "backends/cuda/cuda_code.hpp"
#include "backends/cuda/cuda_graph.hpp"
#include "backends/cuda/cuda_memory.hpp"
#include "backends/cuda/cuda_sampler.hpp"
#include "backends/cuda/cuda_stream.hpp"
#include "backends/cuda/launch_graph.hpp"
#include "device/waits.hpp"
#include "support/error.hpp"
#include "support/lists.hpp"

namespace kp {
namespace {

using Origin = CudaStream::Origin;

class CudaDevice final : public Device {
 public:
  explicit CudaDevice(const Gpu& gpu)
      : Device({DeviceKind::cuda, gpu.index, gpu.name, gpu.architecture}),
        gpu_(gpu),
        context_(gpu.index),
        memory_(context_, gpu) {
    set_default_stream(
        std::make_shared<CudaStream>(*this, context_, staging_, nullptr, Origin::legacy));
  }

  CUcontext context() const { return context_.get(); }

  [[nodiscard]] Properties properties() const override { return gpu_.properties; }
  bool is_lost() override { return context_.is_lost(); }
  [[nodiscard]] bool is_in_use() const override { return context_.is_started(); }
  void refuse_after_fork() const override { refuse_if_forked(); }

  std::shared_ptr<Stream> create_stream_apart() override { return create(Origin::apart, 0); }

  Stream& idle_stream() override {
    const std::scoped_lock guard(lock_);
    if (!idle_stream_) idle_stream_ = create(Origin::apart, 0);
    return *idle_stream_;
  }

  std::shared_ptr<Stream> create_stream(int priority) override {
    auto stream = create(Origin::blocking, priority);
    const std::scoped_lock guard(lock_);
    add_weak(streams_, stream);
    return stream;
  }

  std::shared_ptr<Stream> wrap_stream(void* native) override {
    auto* stream = static_cast<CUstream>(native);
    // NOLINTNEXTLINE(performance-no-int-to-ptr)
    if (!stream || stream == CU_STREAM_LEGACY) return default_stream().shared_from_this();
    return std::make_shared<CudaStream>(*this, context_, staging_, stream, Origin::foreign);
  }

  std::shared_ptr<Event> mark_own() override {
    const ContextScope scope(context_);
    return default_stream_is_barred() ? nullptr : default_stream().mark(false);
  }

  void await() override {
    if (const auto end = waits::are_limited() ? mark_own() : nullptr) kp::await(end);
  }

  void synchronize_on_request() override {
    if (waits::are_limited()) Driver::get().context_record ? kp::await(mark_all()) : await();
    const RelaxedScope scope(context_);
    pass([] { check_cuda(Driver::get().context_synchronize(), "waiting for the GPU"); });
  }

  ReadyKernel prepare(const kp_function& function, const Provenance& provenance) override {
    return prepare_cuda_stub(gpu_, context_, function, provenance);
  }

  std::unique_ptr<Shortcut> prepare_shortcut(const ReadyKernel& kernel, size_t parameters,
                                             size_t bytes) override {
    return launch_graphs_.make(kernel, parameters, bytes);
  }

  std::unique_ptr<Module> load_module(const std::string& image, const std::string& name,
                                      const Provenance& provenance) override {
    return load_cuda_module(gpu_, context_, image, name, provenance);
  }

  uint64_t occupancy(void* function, uint32_t threads, uint32_t shared) override {
    if (!function) fail(KP_LIBRARY_ERROR, "a kernel with no `resolve` has no known occupancy");
    const ContextScope scope(context_);
    int blocks = 0;
    check_cuda(Driver::get().occupancy(&blocks, static_cast<CUfunction>(function),
                                       static_cast<int>(threads), shared),
               "working out a kernel's occupancy");
    return static_cast<uint64_t>(blocks);
  }

  uint64_t max_resident_blocks(void* function, uint32_t threads, uint32_t shared) override {
    if (!function) return UINT64_MAX;  // a hand-written stub's own launch will tell
    return occupancy(function, threads, shared) *
           static_cast<uint64_t>(gpu_.properties.multiprocessors);
  }

  Replay compile(std::vector<Node> nodes) override {
    return compile_cuda_graph(*this, context_, nodes);
  }

  std::byte* allocate(size_t size, MemoryKind kind, Stream& stream) override {
    return memory_.allocate(size, kind, static_cast<CUstream>(stream.native()));
  }
  void deallocate(std::byte* memory, size_t size, MemoryKind kind,
                  Stream& stream) noexcept override {
    memory_.deallocate(memory, size, kind, static_cast<CUstream>(stream.native()));
  }
  MemoryFigures memory() override { return memory_.figures(); }
  void trim() override {
    // The pool lets go only of what the host has seen freed, by a wait for a stream or an event.
    for (const auto& stream : users_streams()) {
      if (const auto alive = stream.lock(); alive && !alive->has_joined_capture())
        alive->synchronize();
    }
    idle_stream().synchronize();
    if (const auto end = mark_own()) end->synchronize();
    memory_.trim();
  }
  void keep_at_most(uint64_t bytes) override { memory_.keep_at_most(bytes); }
  MemoryKind classify(const std::byte* address, size_t size) override {
    return memory_.classify(address, size);
  }
  std::unique_ptr<Sampler> create_sampler(const kp_cpu_texture& layout) override {
    return create_cuda_sampler(context_, layout);
  }

  bool can_access(const Device& peer) override {
    if (&peer == this || peer.kind() != DeviceKind::cuda) return &peer == this;
    int possible = 0;
    check_cuda(Driver::get().can_access_peer(&possible, gpu_.index, peer.identity().index),
               "asking about peer access");
    return possible != 0;
  }

 private:
  /// cuCtxSynchronize and cuCtxRecordEvent ruin every capture of the context, and CUDA does
  /// not tell whether there is one. cuMemFree waits for the same work, and ruins none. It holds up
  /// other threads' calls, so the default stream's wait, which does not, comes first.
  void block() override {
    constexpr const char* waiting = "waiting for the GPU";
    const RelaxedScope scope(context_);
    if (!default_stream_is_barred()) check_cuda(Driver::get().stream_synchronize(nullptr), waiting);
    const Driver& driver = Driver::get();
    CUdeviceptr byte = 0;
    // One byte stays, so that the driver keeps the block that the others come from.
    if (!has_kept_byte_.exchange(true)) driver.allocate(&byte, 1);
    if (driver.allocate(&byte, 1) == CUDA_SUCCESS) {
      check_cuda(driver.free(byte), waiting);
      return;
    }
    void* pinned = nullptr;  // the GPU is full, and cuMemFreeHost waits alike
    check_cuda(driver.allocate_pinned(&pinned, 1, 0), waiting);
    check_cuda(driver.free_pinned(pinned), waiting);
  }

  void open_access(Device& peer) override {
    static_cast<CudaDevice&>(peer).memory_.open_to(gpu_.index);
    const RelaxedScope scope(context_);
    const CUresult status = Driver::get().enable_peer_access(context_of(peer), 0);
    if (status != CUDA_ERROR_PEER_ACCESS_ALREADY_ENABLED)
      check_cuda(status, "enabling peer access");
  }

  std::shared_ptr<Event> mark_all() {
    auto event = std::make_shared<CudaEvent>(*this, context_, CudaEvent::Use::other);
    const ContextScope scope(context_);
    check_cuda(Driver::get().context_record(context_.get(), CudaEvent::of(*event)),
               "waiting for the GPU");
    return event;
  }

  std::vector<std::weak_ptr<CudaStream>> users_streams() {
    const std::scoped_lock guard(lock_);
    return streams_;
  }

  std::shared_ptr<CudaStream> create(Origin origin, int priority) {
    const RelaxedScope scope(context_);
    CUstream stream = nullptr;
    const unsigned flags = origin == Origin::apart ? CU_STREAM_NON_BLOCKING : CU_STREAM_DEFAULT;
    check_cuda(Driver::get().stream_create(&stream, flags, priority), "creating a stream");
    return std::make_shared<CudaStream>(*this, context_, staging_, stream, origin);
  }

  Gpu gpu_;
  mutable Context context_;
  CudaMemory memory_;
  Staging staging_{context_};
  LaunchGraphs launch_graphs_{*this, context_, gpu_};
  SpinLock lock_;
  std::shared_ptr<Stream> idle_stream_;
  std::vector<std::weak_ptr<CudaStream>> streams_;  ///< the user's
  std::atomic<bool> has_kept_byte_{false};
};

}  // namespace

Device* start_cuda_device(const Gpu& gpu) { return new CudaDevice(gpu); }

CUcontext context_of(const Device& gpu) { return static_cast<const CudaDevice&>(gpu).context(); }

}  // namespace kp
