#include "toolchain/workspace.hpp"

#include <unistd.h>

#include <algorithm>
#include <atomic>
#include <csignal>
#include <cstdlib>
#include <functional>
#include <semaphore>

#include "model/templates.hpp"
#include "support/error.hpp"
#include "support/text.hpp"
#include "support/worker_pool.hpp"
#include "toolchain/macros.hpp"
#include "toolchain/preprocessed.hpp"

namespace kp {
namespace {

constexpr std::array stopping_signals{SIGINT, SIGTERM, SIGHUP, SIGUSR1};
std::atomic<int> interrupted;  ///< the signal, or 0

fs::path make_root() {
  const std::string wanted = environment("TMPDIR");
  const bool usable = wanted.starts_with('/') && is_shell_plain(wanted) && fs::is_directory(wanted);
  std::string path = (fs::canonical(usable ? wanted : "/tmp") / "kernport-XXXXXX").string();
  if (!mkdtemp(path.data())) fail_errno(KP_SYSTEM_ERROR, "cannot create " + path);
  return path;
}

/// GCC's format: white space separates, and a backslash takes the next character as it is.
std::string response_file(const Strings& flags) {
  std::string text;
  for (const std::string& flag : flags) {
    for (const char c : flag) text += {'\\', c};
    text += '\n';
  }
  return text;
}

bool is_for_probes(std::string_view flag) {
  const auto has = [flag](const char* part) { return flag.find(part) != std::string_view::npos; };
  if (flag.starts_with("-f"))
    return std::ranges::none_of(std::array{"debug", "prefix-map", "inline", "dwarf"}, has);
  return !optimises_or_reports(flag);
}

[[noreturn]] void refuse_disk(const fs::path& root, std::string_view cause) {
  fail(KP_SYSTEM_ERROR, "cannot build in {}: {}. Make room on that disk, or set TMPDIR to another.",
       root.parent_path().string(), cause);
}

}  // namespace

void stop_builds_on_signal() {
  for (const int number : stopping_signals) {
    if (std::signal(number, [](int caught) { interrupted = caught; }) == SIG_IGN)
      std::signal(number, SIG_IGN);
  }
}

void restore_signals() {
  for (const int number : stopping_signals) {
    if (std::signal(number, SIG_DFL) == SIG_IGN) std::signal(number, SIG_IGN);
  }
  if (interrupted) std::raise(interrupted);
}

TemporaryFolder::TemporaryFolder() : path_(make_root()) {}

TemporaryFolder::~TemporaryFolder() {
  std::error_code ignored;
  fs::remove_all(path_, ignored);
}

Workspace::Workspace(const Recipe& recipe, const Toolchain& toolchain)
    : recipe_(recipe), toolchain_(toolchain) {
  write_file(macros_header(), macro_directives(recipe.macros));
  for (const std::string& object : recipe.objects) {
    const char suffix = kind_of_file(object) == FileKind::archive ? 'a' : 'o';
    write_file(objects_.emplace_back(root_ / fmt::format("object-{}.{}", objects_.size(), suffix)),
               read_file(object));
  }
  setenv("TMPDIR", root_.c_str(), 1);
  setenv("LC_ALL", "C", 1);  // the build reads the compilers' messages
}

fs::path Workspace::folder(const std::string& name) const {
  fs::remove_all(root_ / name);
  fs::create_directory(root_ / name);
  return root_ / name;
}

ProcessResult Workspace::run(const Strings& command) {
  static std::counting_semaphore<> cores(static_cast<std::ptrdiff_t>(WorkerPool::cores() + 1));
  cores.acquire();
  const std::unique_ptr<std::counting_semaphore<>, void (*)(std::counting_semaphore<>*)> release(
      &cores, [](auto* held) { held->release(); });
  ProcessResult result = interrupted ? ProcessResult() : run_process(command);
  if (interrupted) fail(KP_COMPILE_ERROR, "the build was interrupted");
  result.errors = restore_paths(result.output + result.errors);
  require_resources(command, result);
  return result;
}

/// Such a failure says nothing of the source, so it must not pass for a kernel's own obstacle.
void Workspace::require_resources(const Strings& command, const ProcessResult& result) const {
  // On a full disk, some of nvcc's tools cut their output short and report success.
  std::error_code unknown;
  const fs::space_info space = fs::space(root_, unknown);
  if (!unknown && space.capacity > 0 && (geteuid() == 0 ? space.free : space.available) == 0)
    refuse_disk(root_, std::generic_category().message(ENOSPC));
  if (result.status == 0) return;
  const auto says = [&](const std::string& words) {
    bool found = false;  // an indented line quotes the source
    for_each_line(result.errors, [&](std::string_view line) {
      found = found || (!line.starts_with(' ') && line.find(words) != std::string_view::npos);
    });
    return found;
  };
  for (const std::string& cause :
       {std::generic_category().message(ENOSPC), std::generic_category().message(EDQUOT),
        std::generic_category().message(EFBIG), std::string("File size limit exceeded")}) {
    if (says(cause)) refuse_disk(root_, cause);
  }
  if (says("Killed signal terminated program") || says("virtual memory exhausted") ||
      says("out of memory allocating")) {
    fail(KP_SYSTEM_ERROR, "cannot build: {} was killed, or ran out of memory:\n{}", command[0],
         trim(result.errors));
  }
}

Strings Workspace::host_flags(Purpose purpose) const {
  Strings flags = recipe_.host_flags;
  if (purpose == Purpose::probe) std::erase_if(flags, std::not_fn(is_for_probes));
  // The link hides and drops machine code by section, a stub catches exceptions, and the build
  // reads the compiler's messages.
  return flags + Strings{"-fPIC",           "-fno-lto",     "-ffunction-sections",
                         "-fdata-sections", "-fexceptions", "-fdiagnostics-color=never"};
}

ProcessResult Workspace::nvcc(Purpose purpose, const fs::path& folder, const Strings& flags,
                              const Strings& host_flags) {
  const fs::path response = folder / "host-flags";
  write_file(response, response_file(host_flags + this->host_flags(purpose)));
  return run(Strings{toolchain_.nvcc, "-ccbin", toolchain_.host_compiler, "-std", recipe_.standard,
                     "-Xcompiler", "@" + response.string(),
                     recipe_.relocatable ? "-rdc=true" : "-rdc=false"} +
             flags + recipe_.nvcc_flags +
             (purpose == Purpose::probe  ? Strings{"-w"}
              : purpose == Purpose::code ? recipe_.code_flags
                                         : recipe_.code_flags_for_cpu()));
}

std::string Workspace::toolkit_include() {
  std::call_once(toolkit_asked_, [this] {
    constexpr std::string_view setting = "#$ INCLUDES=\"-I";
    const std::string plan = nvcc(Purpose::probe, folder("toolkit"),
                                  {"--dryrun", "-E", "-x", "c++", macros_header()}, {})
                                 .errors;
    const size_t at = plan.find(setting);
    if (at == std::string::npos) return;
    const size_t start = at + setting.size();
    toolkit_include_ = plan.substr(start, plan.find('"', start) - start);
  });
  return toolkit_include_;
}

ProcessResult Workspace::host_compiler(const Strings& flags) {
  return run(Strings{toolchain_.host_compiler} + flags);
}

/// Neither #include nor the PTX that records a file's name can hold these characters.
std::string Workspace::alias(const std::string& path) {
  if (path.find_first_of("\"\r\n") == std::string::npos) return path;
  const std::scoped_lock guard(mutex_);
  const std::string link = root_ / fmt::format("link-{}-end", aliases_.size());
  const auto [entry, added] = aliases_.try_emplace(path, link);
  if (added) fs::create_symlink(path, link);
  return entry->second;
}

std::string Workspace::include_line(const std::string& path) {
  const fs::path file = path;
  return fmt::format("#include \"{}\"\n", alias(alias(file.parent_path()) / file.filename()));
}

std::string Workspace::include_source(const std::string& source) {
  std::string text = include_line(macros_header());
  for (const std::string& path : recipe_.pre_includes) text += include_line(path);
  return text + include_line(source) + includes_for(recipe_.instantiate);
}

Strings Workspace::preprocessor_flags(const std::string& source) {
  Strings flags = macro_flags(recipe_.macros);
  const fs::path file = source;
  // A source that is reached through its own link must still find the headers beside it.
  if (alias(file.filename()) != file.filename())
    flags = flags + Strings{"-iquote", alias(file.parent_path())};
  for (const std::string& path : recipe_.include_dirs) flags = flags + Strings{"-I", alias(path)};
  for (const std::string& path : recipe_.system_include_dirs)
    flags = flags + Strings{"-isystem", alias(path)};
  return flags + Strings{"-isystem", alias(own_prefix() / "include")};
}

std::string Workspace::restore_paths(std::string text) const {
  const std::scoped_lock guard(mutex_);
  // Twice: a file's link may name its folder by another.
  for (int pass = 0; pass < 2; ++pass) {
    for (const auto& [path, link] : aliases_) text = replace_all(std::move(text), link, path);
  }
  return text;
}

}  // namespace kp
