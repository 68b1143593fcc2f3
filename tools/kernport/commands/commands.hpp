#pragma once

#include <chrono>
#include <functional>
#include <iostream>
#include <iterator>

#include "cache/cache_writer.hpp"

namespace kp::commands {

inline std::string read_input() { return {std::istreambuf_iterator(std::cin), {}}; }

/// The source "-" is standard input.
inline BuildRequest request_for(BuildOptions options, const std::string& device = "") {
  const bool from_text = options.sources == Strings{"-"};
  if (from_text) options.sources.clear();
  return {options, from_text ? read_input() : "", device};
}

// Each prints its result, or fails with an Error.

/// With a `depfile`, also writes a rule for make with the files that the build has read.
void build(const BuildOptions& options, const fs::path& output, const fs::path& depfile);
/// Builds a whole program for the device in use, and replaces this process with it. `checks` is the
/// value of --check, or empty; with any checks the device is the CPU.
[[noreturn]] void run(BuildOptions options, const std::string& checks, const Strings& arguments);
/// Builds the standard kernels into a folder, for the named dtypes or else for all.
void build_standard(const BuildOptions& options, const Strings& dtypes, const fs::path& folder);
void inspect(const fs::path& library, const Strings& signatures, bool as_json);
/// Prints the library's declarations in one of the stub_languages.
void stubs(const fs::path& library, const Strings& signatures, const std::string& language);
Strings stub_languages();
/// Describes the code image on standard input for the loader; with `only`, just what is declared.
void describe_image(const Strings& signatures, bool only);
/// Returns false if kernels cannot be built and run.
bool doctor();

/// Builds what the device in use needs, unless the cache has it.
fs::path cached_library(const BuildRequest& request, CacheWriter::Compilers compilers);
/// Prints that library's path. This is what `load` runs, and with the source "-" for standard
/// input, `compile`.
void cache_build(const BuildOptions& options, const std::string& device);
using CacheBuild = std::function<void(const BuildOptions& options, const std::string& device)>;
/// Reads the words of `cache build`, and calls a function in its place.
using Parse = std::function<void(const Strings& words, const CacheBuild& build)>;
/// The other side of the loader's BuildServer, whose socket is standard input. It waits for each
/// request for at most `patience`.
void serve(const Parse& parse, std::chrono::seconds patience);
void cache_info();
void cache_clear();

}  // namespace kp::commands
