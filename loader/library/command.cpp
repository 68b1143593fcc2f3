#include "library/command.hpp"

#include <dlfcn.h>
#include <unistd.h>

#include "device/waits.hpp"
#include "library/build_server.hpp"
#include "model/cache/programs.hpp"
#include "support/error.hpp"
#include "support/nap.hpp"
#include "support/text.hpp"
#include "support/thread_owned.hpp"

namespace kp {
namespace {

// Found at start-up, because the path may be relative and the program may change directory.
const fs::path own_file = []() noexcept {
  Dl_info info{};
  std::error_code ignored;
  return dladdr(&own_file, &info) != 0 ? fs::canonical(info.dli_fname, ignored) : fs::path();
}();

/// A command that has ended while its call was pending, for when the call is repeated.
struct Ended {
  Strings words;
  std::string input;
  ProcessResult result;
};
const ThreadOwned<Ended> ended;

/// A command under way. Destroying it stops the command of a call with a limit.
class Running {
 public:
  Running(Strings words, std::string input, bool is_inline)
      : done_{std::move(words), std::move(input)},
        server_(is_inline ? BuildServer::ask(command_file(), done_.words, done_.input) : nullptr) {}

  /// Whether it has ended. It is not asked again after that.
  bool poll() {
    if (server_) {
      if (!server_->has_answered()) return false;
      const std::string library = BuildServer::finish(std::move(server_));
      done_.result = {0, library + '\n'};
      if (!library.empty()) return true;
    }
    if (!process_) process_.emplace(Strings{command_file()} + done_.words, has_limit_, done_.input);
    if (!process_->ended()) return false;
    done_.result = process_->result();
    return true;
  }

  Ended take() { return std::move(done_); }

 private:
  Ended done_;
  bool has_limit_ = waits::are_limited();
  std::unique_ptr<BuildServer> server_;
  std::optional<Process> process_;
};

ProcessResult run(const Strings& words, const std::string& input, const std::string& label,
                  bool is_inline) {
  using namespace std::chrono_literals;
  if (!command_has_ended(words, input)) {
    const auto running = std::make_shared<Running>(words, input, is_inline);
    const waits::Wait wait = [=, announce = std::chrono::steady_clock::now() + 1s,
                              quiet =
                                  builds_quietly || isatty(STDERR_FILENO) == 0](auto most) mutable {
      for (const auto end = std::chrono::steady_clock::now() + most; !running->poll();) {
        const auto now = std::chrono::steady_clock::now();
        if (now > announce && !std::exchange(quiet, true)) {
          fmt::print(stderr, "kernport: building {} (once; it is cached)\n", label);
        }
        if (now > end) return false;
        nap(250us);
      }
      ended.reset(new Ended(running->take()));
      return true;
    };
    waits::wait(wait);
  }
  ProcessResult result = std::move(ended.get()->result);
  ended.reset(nullptr);
  return result;
}

}  // namespace

fs::path installed_prefix() { return own_file.parent_path().parent_path(); }

fs::path command_file() { return fs::weakly_canonical(installed_prefix() / "bin" / "kernport"); }

bool command_has_toolchain() {
  return has_toolchain(installed_prefix(), environment("NVCC_CCBIN"));
}

bool command_has_ended(const Strings& words, const std::string& input) {
  if (waits::are_limited()) ended.reset(nullptr);  // this is a new call, and not a repeated one
  return ended.get() && ended.get()->words == words && ended.get()->input == input;
}

std::string run_command(const Strings& words, const std::string& input, const std::string& label,
                        bool is_inline) {
  ProcessResult result = run(words, input, label, is_inline);
  // It prints only on success. The status is lost if the host ignores SIGCHLD.
  if (result.status <= 0 && result.output.ends_with('\n')) {
    result.output.pop_back();
    return std::move(result.output);
  }
  const bool known = result.status > KP_OK && result.status <= KP_SYSTEM_ERROR;
  std::string_view message = trim(result.errors);
  if (constexpr std::string_view prefix = "kernport: "; message.starts_with(prefix)) {
    message.remove_prefix(prefix.size());
  }
  fail(known ? result.status : KP_COMPILE_ERROR, "{}",
       message.empty() ? "the kernport command was stopped" : message);
}

}  // namespace kp
