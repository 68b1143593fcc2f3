// Launches from C++, natively and through Kernport.
#include <cuda.h>
#include <ffi.h>

#include <algorithm>
#include <barrier>
#include <kernport/kernport.hpp>
#include <thread>
#include <utility>

#include "accumulate.cu"
#include "protocol.hpp"

constexpr int n = 32;
constexpr int graph_kernels = 100;
constexpr int threads = 8;

/// Each contender's kernels add to `c`, which it reads through Kernport or at `native_c`.
struct Arrays {
  Arrays() {
    cudaMalloc(&native_a, sizeof(int[n]));
    cudaMalloc(&native_c, sizeof(int[n]));
    cudaMemcpy(native_a, std::vector(n, 1).data(), sizeof(int[n]), cudaMemcpyDefault);
    cudaMemset(native_c, 0, sizeof(int[n]));
  }

  /// Whether `launches` have run since the last call.
  bool count(int launches) {
    std::vector<int> native(n);
    cudaMemcpy(native.data(), native_c, sizeof(int[n]), cudaMemcpyDefault);
    std::vector<int> sums = c.to_vector();
    std::ranges::transform(sums, native, sums.begin(), std::plus());
    return std::ranges::count(sums, expected += 2 * launches) == n;
  }

  kernport::Buffer<int> a = kernport::array(std::vector(n, 1));
  kernport::Buffer<int> c = kernport::zeros<int>(n);
  int* native_a = nullptr;
  int* native_c = nullptr;
  int expected = 0;
};

/// The least that a stub can do.
int bare_stub(CUfunction function, int* a, int* b, int* c, int length) {
  void* arguments[] = {&a, &b, &c, &length};
  const CUlaunchConfig config{1, 1, 1, n, 1, 1};
  return cuLaunchKernelEx(&config, function, arguments, nullptr);
}

/// Sets the node's arguments for each launch.
double run_node(CUfunction function, int count, Arrays& x, bool resizes) {
  int length = n;
  void* arguments[] = {&x.native_a, &x.native_a, &x.native_c, &length};
  CUDA_KERNEL_NODE_PARAMS parameters{function, 1, 1, 1, n, 1, 1, 0, arguments};
  static CUgraphNode node = nullptr;
  static CUgraphExec ready = nullptr;
  if (!ready) {
    CUgraph graph = nullptr;
    cuGraphCreate(&graph, 0);
    cuGraphAddKernelNode(&node, graph, nullptr, 0, &parameters);
    cuGraphInstantiate(&ready, graph, 0);
  }
  return seconds_for(count, [&] {
    if (resizes) parameters.gridDimX = 3 - parameters.gridDimX;
    cuGraphExecKernelNodeSetParams(ready, node, &parameters);
    cuGraphLaunch(ready, nullptr);
  });
}

double run_floor(const std::string& contender, int count, Arrays& x) {
  CUfunction function = nullptr;
  cudaGetFuncBySymbol(&function, reinterpret_cast<void*>(accumulate));
  if (contender.starts_with("node")) return run_node(function, count, x, contender != "node");
  if (contender == "driver")
    return seconds_for(count, [&] { bare_stub(function, x.native_a, x.native_a, x.native_c, n); });
  ffi_type* types[] = {&ffi_type_pointer, &ffi_type_pointer, &ffi_type_pointer, &ffi_type_pointer,
                       &ffi_type_sint32};
  ffi_cif interface;
  ffi_prep_cif(&interface, FFI_DEFAULT_ABI, std::size(types), &ffi_type_sint32, types);
  return seconds_for(count, [&] {
    int length = n;
    void* values[] = {&function, &x.native_a, &x.native_a, &x.native_c, &length};
    ffi_sarg status = 0;
    ffi_call(&interface, FFI_FN(bare_stub), &status, values);
  });
}

cudaGraphExec_t capture_native_graph(Arrays& x) {
  cudaStream_t stream = nullptr;
  cudaGraph_t graph = nullptr;
  cudaGraphExec_t ready = nullptr;
  cudaStreamCreate(&stream);
  cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal);
  for (int i = 0; i < graph_kernels; ++i)
    accumulate<<<1, n, 0, stream>>>(x.native_a, x.native_a, x.native_c, n);
  cudaStreamEndCapture(stream, &graph);
  cudaGraphInstantiate(&ready, graph);
  return ready;
}

/// From the threads' start until the GPU has finished.
Outcome run_threads(const std::string& contender, int count, const kernport::Kernel& kernel) {
  static std::array<Arrays, threads> arrays;
  static std::array<kernport::Stream, threads> own_streams;
  static std::array<cudaStream_t, threads> native_streams{};
  const bool native = contender.starts_with("native");
  std::barrier start(threads + 1);
  std::vector<std::jthread> running;
  for (int t = 0; t < threads; ++t) {
    if (!native_streams[t]) cudaStreamCreate(&native_streams[t]);
    running.emplace_back([&, t] {
      const Arrays& in = arrays[contender.ends_with("shared") ? 0 : t];
      const auto launch = [&] {
        if (native) {
          accumulate<<<1, n, 0, native_streams[t]>>>(in.native_a, in.native_a, arrays[t].native_c,
                                                     n);
        } else {
          kernel({.grid = 1, .block = n, .stream = own_streams[t]}, in.a, in.a, arrays[t].c, n);
        }
      };
      launch();
      start.arrive_and_wait();
      seconds_for(count / threads, launch);
    });
  }
  start.arrive_and_wait();
  const double seconds = seconds_for(1, [&] {
    running.clear();
    cudaDeviceSynchronize();
  });
  return {seconds,
          std::ranges::all_of(arrays, [&](Arrays& x) { return x.count(1 + count / threads); })};
}

/// Each launch adds twice the last one's output to the other buffer. The sums wrap around.
Outcome run_swapped(int count, const kernport::Kernel& kernel) {
  const auto u = kernport::array(std::vector(n, 1)), v = kernport::array(std::vector(n, 1));
  const double seconds = seconds_for(count / 2, [&] {
    kernel({.grid = 1, .block = n}, u, u, v, n);
    kernel({.grid = 1, .block = n}, v, v, u, n);
  });
  unsigned last = 1, other = 1;
  for (int i = 0; i < count; ++i) last = std::exchange(other, last) + 2 * last;
  return {seconds, u.to_vector() == std::vector(n, static_cast<int>(last))};
}

/// None if the contender is no form of a launch.
std::optional<double> run_form(const std::string& form, int count, const kernport::Library& lib,
                               const Arrays& x) {
  using kernport::arg;
  static const auto kernel = lib["accumulate"], by_struct = lib["by_struct"],
                    overloaded = lib["overloaded"], generic = lib["generic<int>"];
  const auto timed = [count](auto launch) { return seconds_for(count, launch); };
  const auto& a = x.a;
  const auto& c = x.c;
  if (form == "plain") return timed([&] { kernel({.grid = 1, .block = n}, a, a, c, n); });
  if (form == "2-D") return timed([&] { kernel({.grid = {1, 1}, .block = {n, 1}}, a, a, c, n); });
  if (form == "3-D")
    return timed([&] { kernel({.grid = {1, 1, 1}, .block = {n, 1, 1}}, a, a, c, n); });
  if (form == "threads") return timed([&] { kernel({.threads = n}, a, a, c, n); });
  if (form == "shared")
    return timed([&] { kernel({.grid = 1, .block = n, .shared = 64}, a, a, c, n); });
  if (form == "stream") {
    static const kernport::Stream stream;
    return timed([&] { kernel({.grid = 1, .block = n, .stream = stream}, a, a, c, n); });
  }
  if (form == "implied") return timed([&] { kernel({}, a, a, c, n); });
  if (form == "overload") return timed([&] { overloaded({.grid = 1, .block = n}, a, a, c, n); });
  if (form == "instance") return timed([&] { generic({.grid = 1, .block = n}, a, a, c, n); });
  static const auto deduced = lib["deduced"];
  static const std::initializer_list<kp_build_option> rules{
      {"a", "n"}, {"b", "n"}, {"c", "n"}, {"grid", "1"}, {"block", "n"}};
  static const auto shaped = kernel.shaped(rules), both = deduced.shaped(rules);
  if (form == "deduced") return timed([&] { deduced({.grid = 1, .block = n}, a, a, c, n); });
  if (form == "shaped") return timed([&] { shaped({}, a, a, c); });
  if (form == "both") return timed([&] { both({}, a, a, c); });
  if (form == "names")
    return timed([&] {
      kernel({.grid = 1, .block = n}, arg("a", a), arg("b", a), arg("c", c), arg("n", n));
    });
  if (form == "reversed")
    return timed([&] {
      kernel({.grid = 1, .block = n}, arg("n", n), arg("c", c), arg("b", a), arg("a", a));
    });
  const auto in_turn_with = [&](auto other) {
    return seconds_for(count / 2, [&] {
      kernel({.grid = 1, .block = n}, a, a, c, n);
      other();
    });
  };
  if (form == "renumbered")
    return in_turn_with([&] { kernel({.grid = 1, .block = n}, a, a, c, 99); });
  if (form == "alternating")
    return in_turn_with([&] { generic({.grid = 1, .block = n}, a, a, c, n); });
  if (form == "resized") return in_turn_with([&] { kernel({.grid = 2, .block = n}, a, a, c, n); });
  if (form != "struct") return std::nullopt;
  return timed([&] {
    by_struct({.grid = 1, .block = n}, c,
              kernport::record({arg("n", n), arg("times", 2), arg("low", 0.5), arg("high", 1.5)}));
  });
}

int main(int /*argc*/, char** argv) {
  const auto lib = kernport::load(std::filesystem::path(argv[1]) / "accumulate.cu");
  const auto kernel = lib["accumulate"];
  Arrays x;
  const auto bound = kernel.bind({.grid = 1, .block = n}, x.a, x.a, x.c, n);
  const auto replay = [](int count, auto launch) {
    return seconds_for(1, [&] {
      seconds_for(count / graph_kernels, launch);
      cudaDeviceSynchronize();
    });
  };

  serve([&](const std::string& contender, int count) {
    if (contender.find("threads-") != std::string::npos)
      return run_threads(contender, count, kernel);
    if (contender == "swapped") return run_swapped(count, kernel);
    double seconds = 0;
    if (contender == "native") {
      seconds =
          seconds_for(count, [&] { accumulate<<<1, n>>>(x.native_a, x.native_a, x.native_c, n); });
    } else if (const auto form = run_form(contender, count, lib, x)) {
      seconds = *form;
    } else if (contender == "bound") {
      seconds = seconds_for(count, [&] { bound(); });
    } else if (contender == "native-graph") {
      static const cudaGraphExec_t graph = capture_native_graph(x);
      seconds = replay(count, [&] { cudaGraphLaunch(graph, nullptr); });
    } else if (contender == "graph") {
      static const kernport::Graph graph(
          [&](kernport::Graph&) { seconds_for(graph_kernels, [&] { bound(); }); });
      seconds = replay(count, [&] { graph.launch(); });
    } else {
      seconds = run_floor(contender, count, x);
    }
    return Outcome{seconds, x.count(count)};
  });
}
