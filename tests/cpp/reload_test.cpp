#include <malloc.h>

#include <atomic>
#include <future>
#include <numeric>

#include "plugins.hpp"

using namespace kernport;

namespace {

struct Footprint {
  static Footprint now() {
    Footprint own{};
    own.descriptors = std::distance(std::filesystem::directory_iterator("/proc/self/fd"), {});
    std::ifstream maps("/proc/self/maps");
    for (std::string line; std::getline(maps, line);) {
      ++(line.find('/') == std::string::npos ? own.other_mappings : own.file_mappings);
    }
    malloc_trim(0);  // how many freed pages malloc keeps is a matter of chance
    std::ifstream("/proc/self/statm") >> own.resident >> own.resident;
    own.resident *= getpagesize();
    own.device = kernport::device().memory();
    return own;
  }

  int64_t descriptors;
  int64_t file_mappings;
  int64_t other_mappings;
  int64_t resident;
  kp_memory_usage device;
};

/// Reloads a plugin while four threads launch it, each in another way.
class Churn {
 public:
  Churn()
      : library_(load(install(), {.on_load = [this](const Library& fresh) { set_up(fresh); }})) {}

  /// Returns how many results were wrong.
  int run(int reloads) {
    stop_ = false;
    std::vector<std::future<int>> threads;
    for (size_t way = 0; way < 4; ++way)
      threads.push_back(std::async(std::launch::async, [this, way] { return launch(way); }));
    const auto stop = [](std::atomic<bool>* flag) { *flag = true; };
    {
      const std::unique_ptr<std::atomic<bool>, decltype(stop)> at_end(&stop_, stop);
      for (int turn = 0; turn < reloads; ++turn) {
        const int before = launches_;
        while (launches_ < before + 4 && stopped_ == 0) std::this_thread::yield();
        ++generation_;
        install();
        library_.reload();
      }
    }
    int wrong = 0;
    for (auto& thread : threads) wrong += thread.get();
    stopped_ = 0;
    device().trim();
    return wrong;
  }

 private:
  static constexpr int step = 1000;

  std::filesystem::path install() {
    overwrite(folder_.path / "plugin.so", files_[generation_ % 2]);
    return folder_.path / "plugin.so";
  }

  void set_up(const Library& fresh) const {
    fresh.global("offset").write(std::array{step * static_cast<int>(generation_)});
  }

  /// A result tells its generation, which must match its code and never go back.
  int launch(size_t way) {
    const auto count = [](std::atomic<int>* stopped) { ++*stopped; };
    const std::unique_ptr<std::atomic<int>, decltype(count)> at_end(&stopped_, count);
    const auto scope = streams_[way].use();
    const auto out = zeros<int>(2);
    const Kernel untyped = library_["answer"];
    const auto typed = library_.kernel<Answer>("answer");
    const BoundLaunch bound = untyped.bind({.threads = 1}, out, 7);
    int wrong = 0;
    for (int last = 0; !stop_; ++launches_) {
      for (int repeat = 0; repeat < 5; ++repeat) {
        if (way == 0) untyped({.threads = 1}, out, 7);
        if (way == 1) typed({.threads = 1}, out, 7);
        if (way == 2) bound();
        if (way == 3) library_["answer"]({.threads = 1}, out, 7);
      }
      const std::vector<int> seen = out.to_vector();
      const int generation = seen[1] / step;
      const int version = 1 + generation % 2;
      wrong += seen != std::vector{version, 7 * version + step * generation} || generation < last;
      last = generation;
    }
    return wrong;
  }

  const ScratchFolder folder_;
  const std::array<std::filesystem::path, 2> files_{plugin_file(1), plugin_file(2)};
  const std::array<Stream, 4> streams_;
  size_t generation_ = 0;
  std::atomic<int> launches_{0};
  std::atomic<int> stopped_{0};
  std::atomic<bool> stop_{false};
  const Library library_;
};

}  // namespace

TEST_CASE("threads launch throughout reloads", "[threads]") { CHECK(Churn().run(30) == 0); }

TEST_CASE("1,000 reloads leave nothing behind", "[.soak]") {
  Churn churn;
  // The first ones start threads, and fill the C library's and the driver's pools.
  CHECK(churn.run(50) == 0);
  const Footprint before = Footprint::now();
  CHECK(churn.run(1000) == 0);
  const Footprint after = Footprint::now();
  WARN("descriptors " << before.descriptors << " to " << after.descriptors << ", mappings of files "
                      << before.file_mappings << " to " << after.file_mappings << ", others "
                      << before.other_mappings << " to " << after.other_mappings << ", resident "
                      << before.resident << " to " << after.resident);
  CHECK(after.descriptors == before.descriptors);
  CHECK(after.file_mappings == before.file_mappings);
  CHECK(after.other_mappings <= before.other_mappings + 8);  // the heap's come and go
  CHECK(after.resident < before.resident + 10'000'000);
  CHECK(after.device.used == before.device.used);
  if (device().kind() == "cuda") CHECK(after.device.free >= before.device.free);
}

TEST_CASE("a typed handle holds a reload to its signature, and an untyped one follows it") {
  const ScratchFolder folder;
  const auto path = folder.path / "plugin.so";
  overwrite(path, plugin_file(1));
  const Library library = load(path);
  const Kernel untyped = library["answer"];
  std::optional typed = library.kernel<Answer>("answer");

  overwrite(path, plugin_file(2, "float"));
  const std::string message = message_of<LibraryError>([&] { library.reload(); });
  CHECK(contains(message, "the old version stays in service"));
  CHECK(contains(message,
                 "a typed handle relies on answer(int* out, int x), which is now "
                 "answer(int* out, float x)"));
  CHECK(version_of(*typed) == 1);

  typed.reset();
  library.reload();
  CHECK(version_of(untyped) == 2);
  CHECK(untyped.signature() == "answer(int* out, float x)");
}

TEST_CASE("the C ABI reloads in one step or two, and refuses a packet of an old signature") {
  const ScratchFolder folder;
  const auto path = folder.path / "plugin.so";
  overwrite(path, plugin_file(1));
  const Library library = load(path);
  const Kernel answer = library["answer"];
  const auto out = zeros<int>(2);
  const struct {
    kp_packet head;
    kp_buffer out;
    int64_t x;
  } packet{{answer.handle(), 2, nullptr, KP_PACKET_THREADS, 0, 1, 0}, out.handle(), 3};
  CHECK(kp_kernel_launch_packed(&packet) == KP_OK);

  overwrite(path, plugin_file(2));
  CHECK(kp_library_reload(library.handle(), 0) == KP_OK);
  CHECK(kp_kernel_launch_packed(&packet) == KP_OK);
  CHECK(out.to_vector() == std::vector{2, 5});

  const Library other = load(plugin_file(2, "float"));
  CHECK(kp_library_reload(library.handle(), library.handle()) == KP_ARGUMENT_ERROR);
  CHECK(kp_library_reload(library.handle(), other.handle()) == KP_OK);
  CHECK(kp_library_reload(library.handle(), other.handle()) == KP_ARGUMENT_ERROR);
  CHECK(kp_library_reload(other.handle(), library.handle()) == KP_ARGUMENT_ERROR);
  CHECK(kp_kernel_launch_packed(&packet) == KP_ARGUMENT_ERROR);
  CHECK(contains(kp_last_error(), "a reload has changed the signature of answer"));

  other.close();
  CHECK(contains(message_of<LibraryError>([&] { version_of(answer); }), "closed"));
}
