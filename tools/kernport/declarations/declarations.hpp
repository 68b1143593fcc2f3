#pragma once

#include "declarations/described_library.hpp"

/// What `kernport stubs` prints: see docs/declarations.md.
namespace kp {

std::string c_header(const DescribedLibrary& library);
std::string cpp_header(const DescribedLibrary& library);
/// A .pyi file.
std::string python_stub(const DescribedLibrary& library);
/// An .rbs file.
std::string ruby_signatures(const DescribedLibrary& library);

}  // namespace kp
