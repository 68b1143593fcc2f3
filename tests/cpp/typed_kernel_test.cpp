#include "../kernels/typed.cuh"
#include "support.hpp"

using namespace kernport;
using shapes::Mode;
using shapes::Step;

namespace {

struct float2 {
  float x, y;
};

namespace older {
struct Step {
  double by;
};
}  // namespace older

struct Other {
  double values[3];
};

const Library& typed() {
  static const Library library = load(tests_folder / "kernels/typed.cu");
  return library;
}

template <class Signature>
std::string refusal(const std::string& name) {
  return message_of<ArgumentError>([&] { static_cast<void>(typed().kernel<Signature>(name)); });
}

template <class... Arguments>
constexpr bool store_takes =
    std::is_invocable_v<TypedKernel<void(int*, int)>, LaunchOptions, Arguments...>;
static_assert(store_takes<Buffer<int>, int> && store_takes<AnyBuffer, size_t> &&
              store_takes<std::nullptr_t, int> && store_takes<Pointer, short>);
static_assert(!store_takes<Buffer<float>, int> && !store_takes<Buffer<int>, double> &&
              !store_takes<int*, int> && !store_takes<int, int> && !store_takes<Buffer<int>>);

}  // namespace

TEST_CASE("a typed handle passes structs, enums, vectors and textures as they are") {
  const auto apply = typed().kernel<void(double*, Step, Mode, float2)>("apply");
  const auto x = array<double>({3, 0});
  apply({.threads = 1}, x, Step{'a', 2.5, Mode::multiply}, Mode::multiply, float2{0, 0.5F});
  CHECK(x.to_vector() == std::vector{7.5, 'a' + 1.5});
  apply.bind({.threads = 1}, x, Step{'b', 1, Mode::add}, Mode::add, float2{0, 0})();
  CHECK(x.to_vector() == std::vector<double>{8.5, 'b'});

  const auto out = zeros<float>(1);
  const Texture texture(array<float>({4, 6}));
  typed().kernel<void(Texture, float*)>("fetch")({.threads = 1}, texture, out);
  CHECK(out.to_vector()[0] == 6);
  CHECK_NOTHROW(typed().kernel<void(const Step*, const void*, int* const*)>("first_tag"));
}

TEST_CASE("a typed handle chooses its overload, and still checks ranges") {
  const auto store = typed().kernel<void(int*, int)>("store");
  const auto integer = zeros<int>(1);
  const auto real = zeros<float>(1);
  store({.threads = 1}, integer, 4);
  typed().kernel<void(float*, float)>("store")({.threads = 1}, real, 4);
  CHECK(real.to_vector()[0] == 8);
  CHECK(
      contains(message_of<ArgumentError>([&] { store({.threads = 1}, integer, int64_t{1} << 31); }),
               "got 2147483648"));
  CHECK(integer.to_vector()[0] == 4);
}

TEST_CASE("a typed handle is refused for any other signature") {
  CHECK(
      refusal<void(Texture, double*)>("fetch") ==
      "expected void(texture, float64*), and found fetch(cudaTextureObject_t texture, float* out): "
      "parameter 2 is float32*");
  CHECK(contains(refusal<void(Texture, const float*)>("fetch"), "parameter 2 is float32*"));
  CHECK(contains(refusal<void(Texture, float)>("fetch"), "parameter 2"));
  CHECK(contains(refusal<void(Texture, float**)>("fetch"), "parameter 2"));
  CHECK(contains(refusal<void(Texture)>("fetch"), "it has 2 parameters"));
  CHECK(contains(refusal<void(int*, unsigned)>("store"), "; and store("));
  CHECK(contains(refusal<void(double*, older::Step, Mode, float2)>("apply"), "Step (24 bytes)"));
  CHECK(contains(refusal<void(double*, Other, Mode, float2)>("apply"), "parameter 2"));
  CHECK(contains(refusal<void(double*, Step, short, float2)>("apply"), "parameter 3"));
  CHECK(contains(refusal<void(int)>("on_host"), "it is a host function"));
}
