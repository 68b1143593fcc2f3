// Checks CUDA's runtime against what NVIDIA's does. Runs the cases that it is given, or lists them.
#include "arrays.cuh"
#include "captures.cuh"
#include "device.cuh"
#include "graphs.cuh"
#include "memory.cuh"

int main(int argc, char** argv) {
  setvbuf(stdout, nullptr, _IOLBF, 0);
  if (argc == 1) {
    for (const auto& [name, function] : cases) puts(name.c_str());
  }
  for (int i = 1; i < argc; ++i) cases.at(argv[i])();
  return failures != 0;
}
