#include "commands/library_description.hpp"

#include "cache/cache_writer.hpp"
#include "toolchain/loader.hpp"

namespace kp::commands {

fs::path library_file(const fs::path& given) {
  return is_source(given) ? CacheWriter().library(Recipe({.sources = {given}})) : given;
}

std::string describe_library(const fs::path& file, const Strings& signatures) {
  const char* path = file.c_str();
  std::vector<kp_build_option> options;
  for (const std::string& signature : signatures)
    options.push_back({"signatures", signature.c_str()});
  kp_library loaded = 0;
  check_loader(LOADER(kp_library_load)(&path, 1, options.data(), options.size(), &loaded));
  std::string description = loader_text(LOADER(kp_library_describe), loaded);
  check_loader(LOADER(kp_library_release)(loaded));
  return description;
}

}  // namespace kp::commands
