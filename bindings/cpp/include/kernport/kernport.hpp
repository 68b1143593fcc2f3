// Kernport for C++20: header-only, over kernport.h. Link with -lkernport.
//
//   const auto lib = kernport::load("vadd.cu");
//   const auto a = kernport::array<float>({1, 2, 3});
//   const auto c = kernport::zeros<float>(3);
//   lib["vadd"]({.threads = 3}, a, a, c, 3);
//   std::vector<float> sums = c.to_vector();
#pragma once

#include <kernport/cpp/buffer.hpp>
#include <kernport/cpp/device.hpp>
#include <kernport/cpp/error.hpp>
#include <kernport/cpp/graph.hpp>
#include <kernport/cpp/kernel.hpp>
#include <kernport/cpp/library.hpp>
#include <kernport/cpp/plugin_directory.hpp>
#include <kernport/cpp/standard.hpp>
#include <kernport/cpp/stream.hpp>
#include <kernport/cpp/texture.hpp>
#include <kernport/cpp/tuner.hpp>
#include <kernport/cpp/typed_kernel.hpp>
