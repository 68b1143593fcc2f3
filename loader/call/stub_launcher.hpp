#pragma once

#include <memory>

#include "call/launcher.hpp"

namespace kp {

/// A launcher that calls `stub` through a libffi call interface, prepared once.
std::unique_ptr<Launcher> make_stub_launcher(const Signature& signature, void (*stub)(),
                                             const ReadyKernel& kernel);

}  // namespace kp
