#pragma once

#include <cstdio>
#include <cstdlib>
#include <map>
#include <string>

#include "support/error.hpp"

/// Each of Kernport's readers, given any bytes. It must return, with no signal and no exception but
/// an Error, and keep its properties.
namespace fuzz {

/// Each says whether the bytes were accepted.
bool read_library(std::string bytes);
bool read_descriptor(std::string bytes);
bool read_image(std::string bytes);
bool read_cache_files(std::string bytes);
bool read_text(std::string bytes);
bool read_values(std::string bytes);
bool read_ptx(std::string bytes);

inline const std::map<std::string, bool (*)(std::string)> readers{
    {"library", read_library}, {"descriptor", read_descriptor},
    {"image", read_image},     {"cache", read_cache_files},
    {"text", read_text},       {"values", read_values},
    {"ptx", read_ptx}};

inline void require(bool holds, const char* property) {
  if (holds) return;
  std::fprintf(stderr, "broken property: %s\n", property);
  std::abort();
}

template <class Read>
bool accepts(Read read) {
  try {
    read();
    return true;
  } catch (const kp::Error& error) {
    require(*error.what() != '\0', "a refusal has a message");
    return false;
  }
}

}  // namespace fuzz
