#include <algorithm>
#include <future>
#include <optional>

#include "support.hpp"

using namespace kernport;

TEST_CASE("a kernel is called with C++ values, by position and by name") {
  const auto a = array<float>({1, 2, 3});
  const auto c = zeros<float>(3);
  basic()["vadd"]({.threads = 3}, a, a, c, arg("n", 2));
  CHECK(c.to_vector() == std::vector<float>{2, 4, 0});
  CHECK(basic()["vadd"].signature() == "vadd(const float* a, const float* b, float* c, int n)");
  CHECK(std::ranges::count(basic().kernels(), "overloaded") == 1);
}

TEST_CASE("a named argument takes no position") {
  const auto a = array<float>({1, 2, 3});
  const auto c = zeros<float>(3);
  const auto vadd = basic()["vadd"];
  CHECK_THROWS_AS(vadd({.threads = 3}, arg("a", a), a, c, 3), ArgumentError);
  CHECK_THROWS_AS(vadd({.threads = 3}, arg("a", a), arg("a", a), arg("c", c), arg("n", 3)),
                  ArgumentError);
  CHECK(c.to_vector() == std::vector<float>{0, 0, 0});
  vadd({.threads = 3}, arg("a", a), arg("b", a), arg("c", c), arg("n", 1));
  CHECK(c.to_vector() == std::vector<float>{2, 0, 0});
  vadd({.threads = 3}, arg("n", 2), a, a, c);
  CHECK(c.to_vector() == std::vector<float>{2, 4, 0});
}

TEST_CASE("each mix of names and positions is taken if it gives each parameter once") {
  const auto digits = compile(
      "__global__ void digits(int* out, int n, int nx, int m) { *out = 100 * n + 10 * nx + m; }")
      ["digits"];
  const auto out = zeros<int>(1);
  const std::array<const char*, 6> names{"n", "nx", "m", "nxy", "out", nullptr};
  for (size_t mix = 0; mix < size_t{6} * 6 * 6; ++mix) {
    std::vector<Value> given;
    std::array<int, 5> taken{};
    size_t position = 0;
    for (const size_t name : {mix % 6, mix / 6 % 6, mix / 36}) {
      const int digit = static_cast<int>(given.size()) + 1;
      given.push_back(names[name] ? arg(names[name], digit) : Value(digit));
      taken[names[name] ? name : position++] = digit;
    }
    CAPTURE(mix);
    const auto launch = [&] { digits({.threads = 1}, out, given[0], given[1], given[2]); };
    if (taken[0] * taken[1] * taken[2] == 0) {
      CHECK_THROWS_AS(launch(), ArgumentError);
    } else {
      launch();
      CHECK(out.to_vector()[0] == 100 * taken[0] + 10 * taken[1] + taken[2]);
    }
  }
}

TEST_CASE("a launch takes up to three sizes") {
  const auto out = zeros<unsigned>({2, 3});
  basic()["sizes"]({.grid = {2, 3}, .block = {4, 5, 6}}, out);
  CHECK(out.to_vector() == std::vector<unsigned>{2, 3, 1, 4, 5, 6});
  CHECK(out.shape() == std::vector<int64_t>{2, 3});
}

TEST_CASE("a launch may name its stream") {
  const auto out = zeros<int>(1);
  const auto stream = detail::get<kp_stream>(kp_device_default_stream, device().handle());
  basic()["add_two"]({.threads = 1, .stream = stream}, 2, 3, out);
  CHECK(out.to_vector()[0] == 5);
  CHECK_THROWS_AS(basic()["add_two"]({.threads = 1, .stream = out.handle()}, 2, 3, out),
                  ArgumentError);
}

TEST_CASE("a write converts all of the elements, or none") {
  const auto bytes = zeros<uint8_t>(2);
  bytes.write(std::vector{1, 255});
  CHECK(contains(message_of<ArgumentError>([&] { bytes.write(std::vector{7, 256}); }), "index 1"));
  CHECK(bytes.to_vector() == std::vector<uint8_t>{1, 255});
  std::vector<int8_t> wrong(2);
  CHECK_THROWS_AS(bytes.read(std::span(wrong)), ArgumentError);
}

TEST_CASE("a buffer moves, and is an error once it is freed") {
  auto first = array<bool>({true, false});
  auto second = zeros<bool>(1);
  const kp_buffer replaced = second.handle();
  second = std::move(first);
  CHECK(kp_buffer_release(replaced) == KP_ARGUMENT_ERROR);
  CHECK(second.to_vector() == std::vector{true, false});
  second.free();
  CHECK(contains(message_of<ArgumentError>([&] { return second.to_vector(); }), "freed"));
}

TEST_CASE("a kernel keeps its library loaded, until that is closed") {
  const auto out = zeros<int>(1);
  const Kernel kept = load(tests_folder / "kernels/basic.cu")["add_two"];
  kept({.threads = 1}, 20, 22, out);
  CHECK(out.to_vector()[0] == 42);

  const Library library = load(tests_folder / "kernels/basic.cu");
  const Kernel kernel = library["add_two"];
  kernel({.threads = 1}, 1, 2, out);
  library.close();
  CHECK(out.to_vector()[0] == 3);
  CHECK_THROWS_AS(kernel({.threads = 1}, 1, 2, out), LibraryError);
}

TEST_CASE("threads launch, allocate and fail side by side") {
  const Kernel add = basic()["add_two"];
  const auto work = [&add](int id) {
    int right = 0;
    for (int i = 0; i < 200; ++i) {
      const auto out = zeros<int>(1);
      add({.threads = 1}, id, i, out);
      const auto message =
          message_of<ArgumentError>([&] { add({.threads = 1}, id + 0.5, i, out); });
      if (out.to_vector()[0] == id + i && contains(message, std::to_string(id) + ".5")) ++right;
    }
    return right;
  };
  std::array<std::future<int>, 8> results;
  int id = 0;
  for (auto& result : results) result = std::async(std::launch::async, work, id++);
  for (auto& result : results) CHECK(result.get() == 200);
}

TEST_CASE("running out of memory is reported once") {
  const auto message =
      message_of<OutOfMemoryError>([] { return empty<uint8_t>(int64_t{1} << 46); });
  CHECK(contains(message, "70368744177664 bytes"));
  const auto out = zeros<int>(1);
  basic()["add_two"]({.threads = 1}, 2, 2, out);
  CHECK(out.to_vector()[0] == 4);
}

TEST_CASE("structs, variables, streams and host functions") {
  const Library types = load(tests_folder / "kernels/types.cu");
  const auto in = array<float>({1, 2});
  const auto out = zeros<float>(2);
  const Stream stream;
  types["run_job"]({.threads = 1, .stream = stream.handle()},
                   record({arg("in", in), arg("out", out), arg("n", 2)}));
  stream.synchronize();
  CHECK(out.to_vector() == std::vector<float>{2, 4});

  const AnyBuffer coefficients = types.global("coefficients");
  CHECK(coefficients.shape() == std::vector<int64_t>{2, 2});
  coefficients.write(std::vector<float>{0, 0, 7, 0});
  types["use_globals"]({.threads = 1}, out);
  CHECK(out.to_vector()[0] == 7);

  const Result result = types["flipped"].call(record({arg("c", 1), arg("d", 0.5)}), "slow");
  CHECK(std::get<kp_value>(result).as.items[1].as.real == -1);
}

TEST_CASE("a host function takes the host's memory") {
  const Library library = load(tests_folder / "kernels/host_memory.cu");
  const std::vector<float> in{1, -2, 0.5};
  std::vector<float> out(3);
  library["squares"].call(Host(in), Host(out), 3);
  CHECK(out == std::vector<float>{1, 4, 0.25});

  const auto refusal = [&](const Value& written) {
    return message_of<ArgumentError>([&] { library["squares"].call(Host(in), written, 3); });
  };
  CHECK(contains(refusal(Host(in)), "may be written, and got a read-only array"));
  CHECK(contains(refusal(Host(std::vector<double>(3))), "got a float64 Host array"));
  const Value stale = Host(out);
  CHECK(contains(refusal(stale), "needs a buffer of float32"));
}

TEST_CASE("inline source is compiled, and its buffers give the size") {
  const auto x = array<int>({1, 2});
  compile("__global__ void f(int* x) { x[threadIdx.x] *= N; }", {.defines = {"N=3"}})["f"]({}, x);
  CHECK(x.to_vector() == std::vector{3, 6});
}

TEST_CASE("PTX in memory takes typed values or a signature") {
  constexpr std::string_view ptx = R"(.version 7.0 .target sm_75 .address_size 64
      .visible .entry store(.param .u64 out, .param .b32 value) {
        .reg .u64 %p; .reg .b32 %v;
        ld.param.u64 %p, [out]; ld.param.b32 %v, [value]; st.b32 [%p], %v; ret; })";
  const auto library = load_data(std::as_bytes(std::span(ptx)));
  const auto out = zeros<float>(1);
  CHECK(library["store(float* out, float)"].signature() == "store(float* out, float)");
  CHECK_THROWS_AS(library["store"]({}, out, 1.5F), ArgumentError);
  library["store"]({}, out, scalar(1.5F));
  CHECK(out.to_vector()[0] == 1.5F);
  library["store(float*, float)"]({}, out, 2);
  CHECK(out.to_vector()[0] == 2);
}

TEST_CASE("the standard kernels have typed forms") {
  namespace standard = kernport::standard;
  const auto x = kernport::array<int>({5, -3, 9});
  CHECK_THROWS_AS(standard::preload(KP_INT8), ArgumentError);
  CHECK(standard::sum(x) == 11);
  CHECK(std::invoke(standard::sum<int>, x) == 11);
  CHECK(std::pair(standard::min(x), standard::max(x)) == std::pair(-3, 9));
  CHECK(standard::scan(x).to_vector() == std::vector{5, 2, 11});
  CHECK(standard::sort(x).to_vector() == std::vector{-3, 5, 9});
  CHECK(standard::take(x, standard::argsort(x)).to_vector() == std::vector{-3, 5, 9});
  const auto [values, indices] = standard::topk(x, 1);
  CHECK(std::pair(values.to_vector()[0], indices.to_vector()[0]) == std::pair(9, int64_t{2}));
  const auto y = standard::uniform<int>(3, 0);
  CHECK(y.to_vector()[0] == 0x6627e8d5);  // as Philox's authors publish it
  standard::fill(y, 1);
  standard::axpy(2, x, y);
  CHECK(y.to_vector() == std::vector{11, -5, 19});
}

TEST_CASE("the standard kernels work along an axis, and convert") {
  namespace standard = kernport::standard;
  using Longs = std::vector<int64_t>;
  const auto x = kernport::array<int>({5, -3, 9, 5, 7, -3}).reshape({2, 3});
  CHECK(standard::sum(x, 0).to_vector() == Longs{10, 4, 6});
  CHECK(standard::min(x, 0).to_vector() == std::vector{5, -3, -3});
  CHECK(standard::max(x, -1).to_vector() == std::vector{9, 7});
  CHECK(standard::argmin(x, 0).to_vector() == Longs{0, 0, 1});
  CHECK(standard::argmax(x, 1).to_vector() == Longs{2, 1});
  CHECK(Longs{standard::argmin(x), standard::argmax(x)} == Longs{1, 2});
  const auto [values, indices] = standard::topk(x, 2, 1);
  CHECK(values.to_vector() == std::vector{9, 5, 7, 5});
  CHECK(indices.to_vector() == Longs{2, 0, 1, 0});
  const auto halves = standard::astype(x, KP_FLOAT16);
  CHECK(standard::astype<double>(halves).to_vector() == std::vector<double>{5, -3, 9, 5, 7, -3});
  CHECK_THROWS_AS(standard::sum(x, 2), kernport::ArgumentError);
}

TEST_CASE("a saved library loads from its bytes") {
  const auto sum = kernport::zeros<int>(1);
  kernport::load_data(basic().save())["add_two"]({.threads = 1}, 2, 3, sum);
  CHECK(sum.to_vector()[0] == 5);
}

TEST_CASE("a template is deduced, and shapes fill in its size") {
  const auto lib = kernport::compile(
      "template <int N, class T> __global__ void add(T* x, const T* y, int n) {"
      "  x[threadIdx.x] += N * y[threadIdx.x] + n; }");
  const auto x = kernport::array<double>({1, 2});
  const auto add = lib["add<10>"].shaped({{"x", "n"}, {"y", "n"}, {"threads", "n"}});
  add({}, x, x);
  lib.instantiate({"add<1, double>", "add<2, double>"});
  lib["add<2, double>"]({}, x, x, 0);
  CHECK(x.to_vector() == std::vector<double>{39, 72});
  CHECK_THROWS_AS(add({}, x, kernport::zeros<double>(3)), kernport::ArgumentError);
}
