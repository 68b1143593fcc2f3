#include <future>
#include <nlohmann/json.hpp>
#include <thread>

#include "support.hpp"

using namespace kernport;
using Ints = std::vector<int>;

namespace {

constexpr int64_t slow = 40'000'000;

const Library& runtime() {
  static const Library library = load(tests_folder / "kernels/runtime.cu");
  return library;
}

}  // namespace

TEST_CASE("a scope chooses the device for its thread", "[threads]") {
  const Device first = device();
  CHECK(devices()[0] == first);
  {
    const auto scope = device("cpu").use();
    CHECK(zeros<int>(1).device().kind() == "cpu");
    CHECK(nlohmann::json::parse(device().properties())["id"] == "cpu:0");
    Device other(0);
    std::thread([&] { other = device(); }).join();
    CHECK(other == first);
  }
  CHECK(device() == first);
  CHECK(first.can_access(first));
}

TEST_CASE("views, fills and boxes") {
  const auto grid = zeros<int>({3, 2});
  grid.rows(1, 3).fill(7);
  grid.copy_box(array<int>({1, 2, 3, 4}, Memory::pinned).reshape({2, 2}), {2, 1}, {0, 1}, {0, 0});
  CHECK(grid.to_vector() == Ints{0, 1, 7, 3, 7, 7});
  CHECK_THROWS_AS(grid.fill(0.5), ArgumentError);
  CHECK_THROWS_AS(grid.rows(2, 4), ArgumentError);
  CHECK_THROWS_AS(grid.reshape(5), ArgumentError);
  CHECK_THROWS_AS(grid.reshape(7), ArgumentError);
}

TEST_CASE("running out of memory at the limit") {
  device().limit_memory(device().memory().used + 100);
  CHECK_THROWS_AS(empty<char>(101), OutOfMemoryError);
  device().limit_memory(std::nullopt);
  device().trim();
  CHECK(zeros<char>(101).to_vector()[100] == 0);
}

TEST_CASE("streams wait for events, and the host for a buffer") {
  const Stream first;
  const Stream second(-1);
  const Event start;
  const Event end;
  const auto between = zeros<int>(1);
  const auto out = zeros<int>(1, Memory::managed);
  start.record(first);
  runtime()["slow_set"]({.threads = 1, .stream = first}, between, 1, 7, slow);
  end.record(first);
  second.wait(end);
  {
    const auto scope = second.use();
    runtime()["slow_copy"]({.threads = 1}, between, out, 1, 0);
  }
  out.synchronize();
  CHECK(*static_cast<int*>(out.address()) == 7);
  CHECK(out.memory() == Memory::managed);
  CHECK(end.seconds_since(start) > slow / 4e9);
  CHECK(first.done());
}

TEST_CASE("a wrapped stream is the same queue") {
  const Stream own;
  const Stream wrapped = Stream::wrap(own.native());
  const auto between = zeros<int>(1);
  const auto out = zeros<int>(1);
  runtime()["slow_set"]({.threads = 1, .stream = own}, between, 1, 7, slow);
  runtime()["slow_copy"]({.threads = 1, .stream = wrapped}, between, out, 1, 0);
  CHECK(out.to_vector() == Ints{7});
}

TEST_CASE("threads that take two buffers in either order see only whole copies", "[threads]") {
  constexpr int n = 1 << 14;
  const std::array pair{zeros<float>(n), zeros<float>(n)};
  const Kernel add = runtime()["add"];
  const auto whole_sums = [&](size_t first) {
    const Stream stream;
    const auto scope = stream.use();
    const auto out = zeros<float>(n);
    bool whole = true;
    for (int turn = 0; turn < 50; ++turn) {
      turn % 2 == 0 ? pair[first].write(std::vector(n, turn)) : pair[first].write(pair[1 - first]);
      add({.threads = 64}, pair[first], pair[1 - first], out, n);
      const auto sums = out.to_vector();
      whole = whole && std::ranges::count(sums, sums[0]) == n;
    }
    return whole;
  };
  std::vector<std::future<bool>> threads;
  for (size_t i = 0; i < 8; ++i)
    threads.push_back(std::async(std::launch::async, whole_sums, i % 2));
  for (auto& thread : threads) CHECK(thread.get());
}

TEST_CASE("a launch keeps what another thread releases meanwhile", "[threads]") {
  const Kernel copy = runtime()["slow_copy"];
  std::array<std::atomic<kp_buffer>, 2> sources{};
  std::atomic<int> launched{0};
  const auto copies_are_whole = [&] {
    const Stream stream;
    const auto out = array<int>({7});
    const kp_launch_options options{
        .struct_size = sizeof options, .threads = {1, {1}}, .stream = stream.handle()};
    bool whole = true;
    for (size_t turn = 0; launched < 600; ++turn) {
      const std::array values{kp_value{KP_VALUE_BUFFER, 0, {.bits = sources[turn % 2]}},
                              kp_value{KP_VALUE_BUFFER, 0, {.bits = out.handle()}},
                              kp_value{KP_VALUE_INTEGER, 0, {1}}, kp_value{KP_VALUE_INTEGER}};
      const kp_status status = kp_kernel_launch(copy.handle(), &options, values.data(), 4);
      launched += status == KP_ARGUMENT_ERROR ? 0 : 1;
      whole = whole && (status == KP_OK || status == KP_ARGUMENT_ERROR) &&
              (turn % 8 != 0 || out.to_vector() == Ints{7});
    }
    return whole && out.to_vector() == Ints{7};
  };
  std::array threads{std::async(std::launch::async, copies_are_whole),
                     std::async(std::launch::async, copies_are_whole)};
  std::array held{array<int>({7}), array<int>({7})};
  for (size_t turn = 0; launched < 600; ++turn) {
    held[turn % 2] = array<int>({7});
    sources[turn % 2] = held[turn % 2].handle();
    static_cast<void>(zeros<int>(1));  // which takes the place of the one that has just gone
  }
  for (auto& thread : threads) CHECK(thread.get());
}

TEST_CASE("adopted memory keeps its owner until the work is done") {
  auto owner = std::make_shared<Buffer<int>>(array<int>({1, 2}));
  const auto whole = owner->rows(0, 2);
  const std::weak_ptr<void> alive = owner;
  auto* address = static_cast<int*>(whole.address());
  auto adopted = adopt(address + 1, 1, std::move(owner));
  runtime()["slow_set"]({.threads = 1}, adopted, 1, 7, slow);
  CHECK(!alive.expired());
  adopted.free();
  synchronize();
  CHECK(alive.expired());
  CHECK(whole.to_vector() == Ints{1, 7});
  CHECK_THROWS_AS(adopt<const int>(address, 2).fill(0), ArgumentError);
}

TEST_CASE("a graph replays launches and host steps") {
  const auto x = array<float>({1});
  const auto twice = runtime()["scale"].bind({.threads = 1}, x, 2, 1);
  std::vector<float> seen;
  const Graph graph(
      [&](Graph& steps) {
        twice();
        steps.host([&] { seen.push_back(x.to_vector()[0]); }, "look");
        twice();
      },
      {.overlap = true});
  graph.launch();
  graph.launch(Stream());
  CHECK(seen == std::vector<float>{2, 8});
  CHECK(x.to_vector()[0] == 16);
  CHECK(contains(graph.to_dot(), "look"));
}

TEST_CASE("a native host step runs on the launching thread, and may fail") {
  kp_stream recorder = 0;
  const auto graph = detail::get<kp_graph>(kp_graph_create, 0U, &recorder);
  std::thread::id caller;
  const auto step = [](void* data) {
    *static_cast<std::thread::id*>(data) = std::this_thread::get_id();
    return 3;
  };
  REQUIRE(kp_graph_add_host_step(graph, "check", step, &caller) == KP_OK);
  REQUIRE(kp_graph_finish(graph) == KP_OK);
  CHECK(kp_graph_add_host_step(graph, "late", step, &caller) == KP_ARGUMENT_ERROR);
  CHECK(kp_graph_launch(graph, 1, 0) == KP_ARGUMENT_ERROR);
  CHECK(kp_graph_launch(graph, 0, 0) == KP_LAUNCH_ERROR);
  CHECK(contains(kp_last_error(), "check returned 3"));
  CHECK(caller == std::this_thread::get_id());
  CHECK(kp_stream_release(recorder) == KP_OK);
  CHECK(kp_graph_release(graph) == KP_OK);
}

TEST_CASE("tuning and timing") {
  const auto count = zeros<int>(1);
  const Kernel kernel = runtime()["slow_unless_block_is"];
  const auto best = kernel.tune({.threads = 128}, {.blocks = {32, 64}}, 64, count);
  CHECK(nlohmann::json::parse(best.info())["block"][0] == 64);
  CHECK(benchmark([&] { best(); }, 3) >= 0);
  CHECK(count.to_vector() == Ints{4});
  CHECK(nlohmann::json::parse(kernel.attributes())["max_threads"] == 128);
  CHECK(kernel.occupancy(128) >= 1);
}

TEST_CASE("a texture is sampled and written") {
  const Library library = load(tests_folder / "kernels/textures.cu");
  const auto out = zeros<float>(1);
  const Texture ramp(array<float>({0, 8}), {.filter = "linear"});
  library["sample<float>"]({.threads = 1}, ramp, 1, array<float>({0.75, 0, 0}), out, 1);
  CHECK(out.to_vector()[0] == 2);
  const auto texels = array<int>({5, 5});
  const Texture surface(texels);
  library["add_place"]({.threads = 2}, surface, 1);
  surface.read(texels);
  CHECK(texels.to_vector() == Ints{5, 6});
}

TEST_CASE("a call with a limit is pending, and is then resumed or given up") {
  const auto flag = zeros<int>(1, Memory::pinned);
  const auto seen = zeros<int>(1);
  flag.synchronize();
  const auto wait = runtime()["wait_for_flag"].bind({.threads = 1}, flag, seen);
  // On the CPU, giving up the launch itself would end its kernel.
  std::promise<kp_status> launched;
  auto first_status = launched.get_future();
  auto launcher = std::async(std::launch::async, [&] {
    kp_wait_limit(1);
    kp_status own = kp_bound_launch(wait.handle(), 0);
    launched.set_value(own);
    while (own == KP_PENDING) own = kp_wait_resume();
    return own;
  });
  CHECK(first_status.get() == (is_asynchronous() ? KP_OK : KP_PENDING));
  uint64_t mark = kp_wait_limit(1);
  CHECK(kp_device_synchronize(device().handle()) == KP_PENDING);
  kp_wait_abandon(mark);
  mark = kp_wait_limit(1);
  CHECK(kp_device_synchronize(device().handle()) == KP_PENDING);
  CHECK(kp_wait_resume() == KP_PENDING);
  *static_cast<volatile int*>(flag.address()) = 1;
  kp_status status = KP_PENDING;
  while (status == KP_PENDING) status = kp_wait_resume();
  CHECK(status == KP_WOULD_BLOCK);
  CHECK(kp_wait_limit(0) == mark);
  CHECK(kp_wait_resume() == KP_ARGUMENT_ERROR);
  CHECK(launcher.get() == KP_OK);
  CHECK(seen.to_vector() == Ints{1});
}
