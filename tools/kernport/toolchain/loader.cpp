#include "toolchain/loader.hpp"

#include "toolchain/toolchain.hpp"

namespace kp {

const OpenedLibrary& loader() {
  static const OpenedLibrary library(own_prefix() / "lib/libkernport.so");
  return library;
}

}  // namespace kp
