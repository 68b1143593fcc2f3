#include <CLI/CLI.hpp>
#include <algorithm>

#include "checking/settings.hpp"
#include "commands/commands.hpp"
#include "support/error.hpp"
#include "targets/nvrtc/forked_task.hpp"
#include "targets/nvrtc/quick_build.hpp"

namespace {

using namespace kp;

void add_list(CLI::App& command, const char* names, Strings& values, const char* type,
              const char* help) {
  // Not the overload for vectors, which reads a value in [brackets] as a list.
  command
      .add_option_function<std::string>(
          names, [&values](const std::string& v) { values.push_back(v); }, help)
      ->type_name(type)
      ->trigger_on_parse();
}

void add_build_options(CLI::App& command, BuildOptions& options) {
  const auto add = std::bind_front(add_list, std::ref(command));
  command.add_option("sources", options.sources, "CUDA, C++ and C sources, objects and archives")
      ->required()
      ->type_name("FILE");
  add("-I,--include", options.include_dirs, "DIR", "Search DIR for headers");
  add("-D,--define", options.defines, "NAME[=VALUE]", "Define a macro");
  add("-l,--library", options.libraries, "NAME", "Link a library, such as cublas");
  add("--arch", options.architectures, "sm_XY",
      "GPU architectures (default: the local GPUs, or else the common ones)");
  add("--instantiate", options.instantiate, "NAME<ARGS>", "Build an instance of a template kernel");
  add("--export", options.exports, "NAME", "Make a C++ host function callable");
  add("--target", options.targets, "cuda,cpu", "Devices to build for");
  add("--nvcc-flag", options.nvcc_flags, "FLAG",
      command.get_name() == "run" ? "A flag for nvcc" : "A flag for nvcc, like each word after --");
}

/// Gives each --check its value. A word after it is that value unless it is a flag or a file.
void complete_check_options(Strings& arguments) {
  for (size_t at = 0; at < arguments.size(); ++at) {
    if (arguments[at] != "--check" && arguments[at] != "--check=") continue;
    const std::string next = at + 1 < arguments.size() ? arguments[at + 1] : "";
    const bool is_value =
        !next.empty() && !next.starts_with('-') && next.find_first_of("./") == std::string::npos;
    arguments[at] = is_value ? "--check" : "--check=1";
  }
}

/// A guess, so that NVRTC is opened while the arguments are parsed.
bool builds_inline_source(const Strings& arguments) {
  return !arguments.empty() && arguments.front() == "cache" && arguments.back() == "-";
}

/// Returns the exit status.
int run(Strings arguments, const commands::CacheBuild& cache_build) {
  BuildOptions options;
  const auto dashes = std::ranges::find(arguments, "--");
  const Strings rest(dashes == arguments.end() ? dashes : dashes + 1, arguments.end());
  arguments.erase(dashes, arguments.end());
  // The words after the dashes are for the program that runs, or else for nvcc.
  const bool runs = !arguments.empty() && arguments[0] == "run";
  if (!runs) options.nvcc_flags = rest;
  if (runs) complete_check_options(arguments);

  CLI::App app("Builds CUDA source files into libraries that any language can call.", "kernport");
  app.set_version_flag("--version", KERNPORT_VERSION);
  app.require_subcommand(1);
  std::string file;
  Strings signatures;
  bool as_json = false;
  int status = 0;

  CLI::App& build = *app.add_subcommand("build", "Build a kernel library");
  add_build_options(build, options);
  build.add_option("-o,--output", file, "The library to write (default: libNAME.so)")
      ->type_name("FILE");
  std::string depfile;
  build.add_option("--depfile", depfile, "Write a rule for make, with the headers that were read")
      ->type_name("FILE");
  build.callback([&] { commands::build(options, file, depfile); });

  CLI::App& program = *app.add_subcommand("run", "Build a whole program, and run it");
  add_build_options(program, options);
  std::string checks;
  program
      .add_option("--check", checks,
                  "Find the bugs in its kernels, on the CPU device: all, or the kinds between "
                  "commas, of " +
                      checking::kind_names())
      ->type_name("[KINDS]");
  program.footer("The words after -- are the program's arguments.");
  program.callback([&] { commands::run(options, checks, rest); });

  CLI::App& standard = *app.add_subcommand("std", "Build the standard kernels ahead of time");
  Strings dtypes;
  standard.add_option("-o,--output", file, "The folder to write, for KERNPORT_STD")
      ->required()
      ->type_name("DIR");
  add_list(standard, "--dtype", dtypes, "float32,...", "Their dtypes (default: all)");
  add_list(standard, "--arch", options.architectures, "sm_XY",
           "GPU architectures (default: the common ones)");
  add_list(standard, "--target", options.targets, "cuda,cpu", "Devices to build for");
  standard.callback([&] { commands::build_standard(options, dtypes, file); });

  CLI::App& inspect = *app.add_subcommand("inspect", "Print a library's kernels");
  inspect.add_flag("--json", as_json, "Print JSON, not C++");
  inspect.callback([&] { commands::inspect(file, signatures, as_json); });

  CLI::App& stubs = *app.add_subcommand("stubs", "Print a library's declarations for a language");
  std::string language;
  stubs.add_option("--lang", language, "A C or C++ header, a .pyi or an .rbs")
      ->required()
      ->check(CLI::IsMember(commands::stub_languages()));
  stubs.callback([&] { commands::stubs(file, signatures, language); });
  for (CLI::App* command : {&inspect, &stubs}) {
    command->add_option("library", file, "A kernel library, a code image or a source")
        ->required()
        ->type_name("FILE");
  }

  // For the loader alone, so the help leaves them out.
  CLI::App& serve = *app.add_subcommand("serve")->group("");
  int patience = 0;
  serve.add_option("seconds", patience)->required();
  serve.callback([&] { commands::serve(run, std::chrono::seconds(patience)); });
  CLI::App& describe = *app.add_subcommand("describe")->group("");
  bool only = false;
  describe.add_flag("--only", only);
  describe.callback([&] { commands::describe_image(signatures, only); });
  for (CLI::App* command : {&inspect, &stubs, &describe}) {
    add_list(*command, "--signature", signatures, "DECLARATION", "Tell a code image's types");
  }

  app.add_subcommand("doctor", "Check the driver, devices, compilers and cache")->callback([&] {
    status = commands::doctor() ? 0 : 1;
  });

  CLI::App& cache =
      *app.add_subcommand("cache", "Manage the cache of built sources")->require_subcommand(1);
  cache.add_subcommand("info", "Print its place and size")->callback(commands::cache_info);
  cache.add_subcommand("clear", "Empty it")->callback(commands::cache_clear);
  CLI::App& cached =
      *cache.add_subcommand("build", "Build as `load` does, and print the library's path");
  add_build_options(cached, options);
  std::string device;
  cached.add_option("--device", device, "The device to build for (default: KERNPORT_DEVICE)")
      ->type_name("ID");
  cached.add_option("--directory", options.directory)->group("");  // for the loader alone
  for (CLI::App* command : {&build, &cached}) {
    command->add_flag("--check", options.check,
                      "Leave the CPU's kernels unoptimised, so that a check finds all their bugs");
  }
  cached.callback([&] { cache_build(options, device); });

  try {
    std::ranges::reverse(arguments);  // as CLI11 takes them
    app.parse(arguments);
  } catch (const CLI::ParseError& error) {
    if (app.exit(error) == 0) return 0;
    if (runs && dynamic_cast<const CLI::ExtrasError*>(&error))
      std::cerr << "Give nvcc a flag with --nvcc-flag=FLAG, and the program its own after --.\n";
    return KP_ARGUMENT_ERROR;
  }
  return status;
}

}  // namespace

/// The exit status is a kp_status.
int main(int argc, char** argv) {
  std::ios::sync_with_stdio(false);
  std::atexit(ForkedTask::reap);  // or the caller could inherit them
  try {
    const Strings arguments(argv + 1, argv + argc);
    if (builds_inline_source(arguments)) expect_nvrtc_build();
    return run(arguments, commands::cache_build);
  } catch (const std::exception& error) {
    std::fprintf(stderr, "kernport: %s\n", error.what());
    const auto* ours = dynamic_cast<const Error*>(&error);
    return ours ? ours->status() : KP_SYSTEM_ERROR;
  }
}
