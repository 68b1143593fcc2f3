// A plugin host with no hand-written type or layout. Its argument is the folder of plugins.
#include <iostream>

#include "declared.hpp"

int main(int, char** argv) {
  const kernport::PluginDirectory plugins(argv[1], declared_kernels::requirements());
  const kernport::Library& library = plugins["libdeclared.so"];

  Body body{};
  body.tag = 1;
  body.position.w = 2;
  body.mass = 3;
  body.inner.grid[1][2] = 4;
  body.mode = Mode::slow;
  body.colour = paint::Colour::white;
  body.either = std::bit_cast<Either>(7.0F);
  body.weight.bits = 0x4800;  // 8
  body.state.alive = true;
  body.late = 10;
  const auto out = kernport::zeros<double>(18);
  declared_kernels::spread(library)(
      {.threads = 1}, out, body, Packed{1, 11.5}, kernport_half{0x3e00}, kernport_complex64{0, 13},
      kernport_int2{0, 14}, Row_float_2{{0, 15}}, true, -17, Wide::huge);
  for (const double value : out.to_vector()) std::cout << value << ' ';

  const auto picked = kernport::zeros<int>(1);
  declared_kernels::pick__int32_ptr__float32(library)({.threads = 1}, picked, 0);
  std::cout << '\n'
            << picked.to_vector()[0] << ' '
            << std::get<int64_t>(declared_kernels::counted(library).call(5)) << '\n';

  const kernport::PluginDirectory scalers(argv[1], {declared_kernels::scale});
  const kernport::PluginDirectory readers(argv[1], {declared_kernels::rows});
  for (const auto* each : {&scalers, &readers}) {
    for (const auto& [name, reason] : each->rejections())
      std::cout << name << ": " << reason << '\n';
  }
}
