#include <unistd.h>

#include "cache/cache_writer.hpp"
#include "checking/settings.hpp"
#include "commands/commands.hpp"
#include "model/devices.hpp"
#include "support/error.hpp"
#include "support/text.hpp"
#include "toolchain/workspace.hpp"

namespace kp::commands {
namespace {

Strings own_environment() {
  Strings entries;
  for (char** entry = environ; *entry; ++entry) entries.emplace_back(*entry);
  return entries;
}

void set_variable(Strings& entries, const std::string& name, const std::string& value) {
  std::erase_if(entries, [&](const std::string& entry) { return entry.starts_with(name + "="); });
  entries.push_back(name + "=" + value);
}

/// A program starts on its device 0, so a later GPU is made the only one that it sees.
void show_only(Strings& entries, const Gpu& gpu) {
  const Strings visible = split(environment("CUDA_VISIBLE_DEVICES"), ", ");
  const auto index = static_cast<size_t>(gpu.index);
  set_variable(entries, "CUDA_VISIBLE_DEVICES",
               index < visible.size() ? visible[index] : std::to_string(index));
  set_variable(entries, "KERNPORT_DEVICE", "cuda");
}

std::vector<char*> pointers_to(Strings& words) {
  std::vector<char*> pointers;
  for (std::string& word : words) pointers.push_back(word.data());
  pointers.push_back(nullptr);
  return pointers;
}

}  // namespace

void run(BuildOptions options, const std::string& checks, const Strings& arguments) {
  Strings variables = own_environment();  // a build changes this process's
  options.check = checks.empty() ? checking::checks_from_environment().any()
                                 : checking::parse_checks(checks, "--check").any();
  if (!checks.empty()) set_variable(variables, checking::checks_variable, checks);
  if (options.check) set_variable(variables, "KERNPORT_DEVICE", "cpu");
  const CacheWriter cache;
  const DeviceRequest device = DeviceRequest::from_id_or_environment(options.check ? "cpu" : "");
  const CudaSystem system = device.kind == DeviceKind::cpu ? CudaSystem() : cache.gpus();
  const std::optional<Gpu> gpu = device.choose(system);
  if (!gpu && !device.kind) announce_cpu(system);
  if (gpu && gpu->index > 0) show_only(variables, *gpu);

  const BuildRequest request = request_for(options);
  for (int tries = 3;; --tries) {
    stop_builds_on_signal();
    fs::path program;
    try {
      program = cache.program(request, gpu);
    } catch (const Error&) {
      restore_signals();
      throw;
    }
    restore_signals();
    Strings words = Strings{program} + arguments;
    execve(program.c_str(), pointers_to(words).data(), pointers_to(variables).data());
    // Another process may make room in the cache at any time.
    if (errno == ENOENT && tries > 0) continue;
    const int cause = errno;
    fail(KP_SYSTEM_ERROR, "cannot run {}: {}. {}, on a disk that allows programs.",
         program.string(), std::generic_category().message(cause), cache_remedy);
  }
}

}  // namespace kp::commands
