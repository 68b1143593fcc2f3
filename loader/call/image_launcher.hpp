#pragma once

#include <memory>

#include "call/launcher.hpp"

namespace kp {

/// A launcher for a function of a code image, which has no stub.
std::unique_ptr<Launcher> make_image_launcher(const Signature& signature,
                                              const ReadyKernel& kernel);

/// One that gives the address of an image's variable, as a variable's stub does.
std::unique_ptr<Launcher> make_variable_launcher(const Signature& signature, void* address);

}  // namespace kp
