// Adds two vectors with a CUDA kernel. Usage: vadd_cpp kernels/examples/vadd.cu
#include <iostream>
#include <kernport/kernport.hpp>

int main(int argc, char** argv) try {
  const auto lib = kernport::load(argc > 1 ? argv[1] : "vadd.cu");
  const auto a = kernport::array<float>({1, 2, 3});
  const auto b = kernport::array<float>({10, 20, 30});
  const auto c = kernport::zeros<float>(3);
  lib["vadd"]({.threads = 3}, a, b, c, 3);

  std::cout << kernport::device().kind() << ':';
  for (const float sum : c.to_vector()) std::cout << ' ' << sum;
  std::cout << '\n';
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 1;
}
