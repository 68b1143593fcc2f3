#pragma once

#if KERNPORT_CATCH_MAJOR >= 3
#include <catch2/catch_test_macros.hpp>
#else
#include <catch2/catch.hpp>
#endif

#include <cstdlib>
#include <kernport/kernport.hpp>

inline const std::filesystem::path tests_folder = KERNPORT_TESTS_FOLDER;

inline const kernport::Library& basic() {
  static const kernport::Library library = kernport::load(tests_folder / "kernels/basic.cu");
  return library;
}

/// Begins each test that is tagged [.gpu]. With no GPU, CTest reports their run as skipped.
inline bool is_asynchronous() {
  const char* setting = std::getenv("KERNPORT_CPU_ASYNC");
  return kernport::device().kind() == "cuda" || (setting && setting == std::string_view("1"));
}

inline void require_gpu() {
  if (kernport::device().kind() != "cuda") std::exit(77);
}

inline bool contains(std::string_view text, std::string_view part) {
  return text.find(part) != std::string_view::npos;
}

/// The message of the Expected that `action` throws.
template <class Expected, class Action>
std::string message_of(Action action) {
  try {
    action();
  } catch (const Expected& error) {
    return error.what();
  }
  return "nothing was thrown";
}
