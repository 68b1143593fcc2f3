#include <set>

#include "commands/commands.hpp"
#include "model/cache/standard_builds.hpp"
#include "support/error.hpp"
#include "support/text.hpp"
#include "support/worker_pool.hpp"
#include "toolchain/parallel.hpp"
#include "toolchain/toolchain.hpp"

namespace kp::commands {
namespace {

std::set<StandardBuild> standard_builds_for(const Strings& dtypes) {
  std::set<StandardBuild> builds;
  const auto add = [&](const StandardElement& element) {
    std::ranges::copy(StandardBuild::all_for(element), std::inserter(builds, builds.end()));
  };
  if (dtypes.empty()) std::ranges::for_each(standard_elements, add);
  for (const std::string& dtype : split(join(dtypes, ","), ",")) {
    const StandardElement* element = find_standard_element(dtype, &StandardElement::dtype);
    if (!element)
      fail(KP_ARGUMENT_ERROR,
           "the standard kernels are for 32- and 64-bit integers and floats, such as float32, and "
           "not {}",
           dtype);
    add(*element);
  }
  return builds;
}

}  // namespace

void build_standard(const BuildOptions& options, const Strings& dtypes, const fs::path& folder) {
  const std::set<StandardBuild> builds = standard_builds_for(dtypes);
  const std::vector<StandardBuild> queue(builds.begin(), builds.end());
  Strings shared{"--target=" + (options.targets.empty() ? "cuda,cpu" : join(options.targets, ","))};
  for (const std::string& name : options.architectures) shared.push_back("--arch=" + name);
  shared = shared +
           Strings{"--", options.architectures.empty() ? "-arch=all" : "-arch=native",
                   "-Xfatbin=-compress-all"} +
           options.nvcc_flags;
  fs::create_directories(folder);
  std::atomic<size_t> next = 0;
  // A build sets its process's environment, so each has its own.
  in_parallel(std::max<size_t>(1, WorkerPool::cores() / 2), [&](size_t) {
    for (size_t index = 0; (index = next++) < queue.size();) {
      const StandardBuild& build = queue[index];
      const fs::path library = folder / build.library_name(own_prefix());
      const Strings define = build.element ? Strings{"-D", build.define()} : Strings();
      const ProcessResult result =
          run_process(Strings{own_command(), "build", build.source(own_prefix()), "-o", library} +
                      define + shared);
      if (result.status != 0) {
        next = queue.size();
        fail(result.status > 0 ? result.status : KP_COMPILE_ERROR, "cannot build {}:\n{}",
             library.string(), trim(result.errors));
      }
      fmt::print("{}\n", library.string());
    }
    return true;
  });
}

}  // namespace kp::commands
