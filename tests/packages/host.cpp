#include <iostream>
#include <kernport/kernport.hpp>

int main(int /*argc*/, char** argv) {
  const auto out = kernport::zeros<int>(2);
  kernport::load(argv[1])["answer"]({.threads = 2}, out);
  std::cout << kp_version() << ' ' << kernport::standard::sum(out) << '\n';
}
