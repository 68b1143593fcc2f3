#pragma once

#include <vector>

#include "support/file.hpp"

namespace kp {

struct Place {
  std::string file;
  int line = 0;
};

struct Diagnostic {
  std::string message;
  /// Where the error is, then the places that instantiated it, innermost first.
  std::vector<Place> places;
};

/// The errors in the output of nvcc or g++.
std::vector<Diagnostic> read_errors(std::string_view output);

/// A compiler's output, without the mentions of the generated file that included `source`.
std::string tidy_output(const fs::path& generated, std::string_view output);

[[noreturn]] void fail_to_compile(const std::string& source, const fs::path& generated,
                                  std::string_view output);

}  // namespace kp
