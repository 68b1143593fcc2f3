#include "support.hpp"

namespace {

bool refused(kp_status status, std::string_view cause) {
  return status == KP_ARGUMENT_ERROR && contains(kp_last_error(), cause);
}

struct Packet {
  kp_packet head;
  int64_t a, b;
  kp_buffer sum;
};

}  // namespace

TEST_CASE("null, stale, made-up and wrong-kind handles are errors") {
  const int64_t one = 1;
  kp_buffer stale = 0;
  REQUIRE(kp_buffer_create(KP_INT32, &one, 1, 0, &stale) == KP_OK);
  REQUIRE(kp_buffer_release(stale) == KP_OK);
  const auto successor = kernport::zeros<int>(1);  // takes the same slot

  int value = 0;
  const auto read = [&](uint64_t handle) {
    return kp_buffer_read(handle, KP_INT32, &value, sizeof value);
  };
  CHECK(refused(read(0), "null handle"));
  CHECK(refused(read(stale), "freed"));
  CHECK(refused(read(0xdeadbeef), "not a handle"));
  CHECK(refused(read(UINT64_MAX), "not a handle"));
  CHECK(refused(read(basic().handle()), "needs a buffer, got a library handle"));
  CHECK(refused(kp_buffer_release(stale), "freed"));
  CHECK(refused(kp_library_release(successor.handle()), "got a buffer handle"));
  CHECK(read(successor.handle()) == KP_OK);
}

TEST_CASE("null pointers and unknown numbers are errors, and leave the outputs alone") {
  const int64_t one = 1;
  uint64_t out = 7;
  CHECK(refused(kp_buffer_create(KP_INT32, &one, 1, 0, nullptr), "null"));
  CHECK(refused(kp_buffer_create(KP_INT32, nullptr, 1, 0, &out), "null"));
  CHECK(refused(kp_buffer_create(999999, &one, 1, 0, &out), "not a dtype"));
  CHECK(refused(kp_buffer_create(KP_INT32, &one, 1, 64, &out), "flags"));
  CHECK(refused(kp_library_load(nullptr, 1, nullptr, 0, &out), "null"));
  CHECK(refused(kp_library_load(nullptr, 0, nullptr, 0, &out), "no file"));
  CHECK(refused(kp_kernel_find(basic().handle(), nullptr, &out), "null"));
  CHECK(refused(kp_kernel_launch(basic()["nothing"].handle(), nullptr, nullptr, 0), "null"));
  CHECK(refused(kp_kernel_launch_packed(nullptr), "null"));
  CHECK(out == 7);
}

TEST_CASE("a packed launch has the checks of a tagged one") {
  const auto kernel = basic()["add_two"];
  const auto sum = kernport::zeros<int>(1);
  const auto wrong = kernport::zeros<float>(1);
  const Packet good{{kernel.handle(), 3, nullptr, KP_PACKET_THREADS, 0, 1}, 2, 3, sum.handle()};
  CHECK(kp_kernel_launch_packed(&good) == KP_OK);

  Packet packet = good;
  packet.a = int64_t{1} << 31;
  CHECK(refused(kp_kernel_launch_packed(&packet), "got 2147483648"));
  packet = good;
  packet.sum = wrong.handle();
  CHECK(refused(kp_kernel_launch_packed(&packet), "needs int32 elements"));
  packet = good;
  packet.head.count = 2;
  CHECK(refused(kp_kernel_launch_packed(&packet), "takes 3 slots, got 2"));
  packet = good;
  packet.head.flags = 3;
  CHECK(refused(kp_kernel_launch_packed(&packet), "flags"));
  CHECK(sum.to_vector()[0] == 5);

  packet = good;
  packet.a = 10;
  CHECK(kp_kernel_try_launch_packed(&packet) == (is_asynchronous() ? KP_OK : KP_WOULD_BLOCK));
  CHECK(sum.to_vector()[0] == (is_asynchronous() ? 13 : 5));
}

TEST_CASE("the launch options can grow") {
  const auto kernel = basic()["nothing"];
  struct {
    kp_launch_options known;
    uint64_t later;
  } options{{sizeof options, {1, {1}}}, 0};
  CHECK(kp_kernel_launch(kernel.handle(), &options.known, nullptr, 0) == KP_OK);
  options.later = 1;
  CHECK(refused(kp_kernel_launch(kernel.handle(), &options.known, nullptr, 0), "lacks"));
  options.known.struct_size = 0;
  CHECK(refused(kp_kernel_launch(kernel.handle(), &options.known, nullptr, 0), "struct_size"));
}

TEST_CASE("a refusal's message needs its rule and all its words") {
  const std::array words{"grid", "{1.5}"};
  const char* message = nullptr;
  REQUIRE(kp_refusal_message("sizes", words.data(), 2, &message) == KP_OK);
  CHECK(std::string(message) == "grid needs 64-bit integers, got {1.5}");
  CHECK(kp_refusal_message("sizes", words.data(), 1, &message) == KP_ARGUMENT_ERROR);
  CHECK(kp_refusal_message("size", words.data(), 2, &message) == KP_NOT_FOUND_ERROR);
}

TEST_CASE("the CPU device tells which kernels of a PTX text it cannot run") {
  const char* ptx = R"(.version 8.0
.target sm_90
.address_size 64
.entry plain() { ret; }
.entry late() { wgmma.fence.sync.aligned; ret; })";
  const std::array symbols{"plain", "late", "absent"};
  const char* json = nullptr;
  REQUIRE(kp_cpu_obstacles(&ptx, 1, symbols.data(), 3, &json) == KP_OK);
  CHECK(contains(json, R"(["","it uses the instruction wgmma)"));
  CHECK(std::string(json).ends_with(R"(,""])"));
  ptx = "no PTX";
  CHECK(kp_cpu_obstacles(&ptx, 1, symbols.data(), 3, &json) == KP_LIBRARY_ERROR);
}
