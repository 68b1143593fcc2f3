#include "targets/build.hpp"

#include <unistd.h>

#include "commands/commands.hpp"
#include "cuda/system.hpp"
#include "support/error.hpp"
#include "support/text.hpp"
#include "toolchain/workspace.hpp"

namespace kp::commands {
namespace {

void check_output(const fs::path& output, const Recipe& recipe) {
  for (const std::string& source : recipe.sources + recipe.objects) {
    std::error_code missing;
    if (fs::equivalent(source, output, missing)) {
      fail(KP_ARGUMENT_ERROR, "the output, {}, is one of the sources", output.string());
    }
  }
  if (fs::exists(output) && !fs::is_regular_file(output)) {
    fail(KP_ARGUMENT_ERROR, "the output, {}, is not a regular file", output.string());
  }
  if (access(fs::absolute(output).parent_path().c_str(), W_OK) != 0) {
    fail_errno(KP_SYSTEM_ERROR, "cannot write " + output.string());
  }
}

void use_local_architectures(Recipe& recipe) {
  recipe.adapts_architectures = true;
  try {
    for (const Gpu& gpu : query_cuda_system().gpus) recipe.add_architecture(gpu.architecture);
  } catch (const Error& error) {
    fmt::print(stderr, "kernport: building for the common architectures: {}\n", error.what());
  }
}

std::string rule_for(const fs::path& library, const FilesRead& files) {
  const auto escaped = [](const std::string& path) {
    return replace_all(replace_all(replace_all(path, " ", "\\ "), "#", "\\#"), "$", "$$");
  };
  std::string rule = escaped(library) + ":";
  for (const auto* group : {&files.user, &files.system}) {
    for (const std::string& file : *group) {
      rule += " \\\n  " + escaped(fs::weakly_canonical(file));
    }
  }
  return rule + "\n";
}

}  // namespace

void build(const BuildOptions& options, const fs::path& output, const fs::path& depfile) {
  Recipe recipe(options);
  const fs::path library =
      output.empty() ? fs::path("lib" + fs::path(recipe.sources[0]).stem().string() + ".so")
                     : output;
  check_output(library, recipe);
  if (recipe.cuda && recipe.architectures.empty()) use_local_architectures(recipe);
  stop_builds_on_signal();
  const BuiltLibrary built = build_library(recipe);
  if (!depfile.empty()) write_file(depfile, rule_for(library, built.files));
  publish_file(library, built.bytes, for_anyone);
  for (const std::string& note : built.notes) fmt::print(stderr, "kernport: {}\n", note);
}

}  // namespace kp::commands
