#include "support/process.hpp"

#include <fcntl.h>
#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

#include <csignal>

#include "support/error.hpp"
#include "support/nap.hpp"

namespace kp {

namespace {

File file_with(std::string_view bytes) {
  File file = File::in_memory("input");
  file.write(bytes, "a program's input");
  lseek(file.descriptor(), 0, SEEK_SET);
  return file;
}

}  // namespace

Process::Process(const Strings& command, bool own_group, std::string_view input)
    : Process(command, own_group, file_with(input)) {}

Process::Process(const Strings& command, bool own_group, const File& input)
    : own_group_(own_group) {
  Strings words = command;
  std::vector<char*> argv;
  for (std::string& word : words) argv.push_back(word.data());
  argv.push_back(nullptr);

  posix_spawn_file_actions_t actions;
  posix_spawn_file_actions_init(&actions);
  posix_spawn_file_actions_adddup2(&actions, output_.descriptor(), STDOUT_FILENO);
  posix_spawn_file_actions_adddup2(&actions, errors_.descriptor(), STDERR_FILENO);
  posix_spawn_file_actions_adddup2(&actions, input.descriptor(), STDIN_FILENO);
  posix_spawnattr_t attributes;
  posix_spawnattr_init(&attributes);
  posix_spawnattr_setflags(&attributes, own_group ? POSIX_SPAWN_SETPGROUP : 0);
  const int code = posix_spawnp(&child_, argv[0], &actions, &attributes, argv.data(), environ);
  posix_spawnattr_destroy(&attributes);
  posix_spawn_file_actions_destroy(&actions);
  if (code != 0) fail_errno(KP_SYSTEM_ERROR, "cannot run " + command[0], code);
}

Process::~Process() {
  if (!own_group_ || ended()) return;
  // It gets half a second to remove its files. The compilers have no handler for SIGUSR1, so they
  // end at once; one that is just starting may miss it, so it is sent again.
  const auto end = std::chrono::steady_clock::now() + std::chrono::milliseconds(500);
  while (!ended() && std::chrono::steady_clock::now() < end) {
    kill(-child_, SIGUSR1);
    nap(std::chrono::milliseconds(5));
  }
  kill(-child_, SIGKILL);
  reap(true);
}

bool Process::reap(bool wait) {
  if (status_) return true;
  int status = 0;
  const auto found = TEMP_FAILURE_RETRY(waitpid(child_, &status, wait ? 0 : WNOHANG));
  if (found != 0) status_ = found == child_ && WIFEXITED(status) ? WEXITSTATUS(status) : -1;
  return found != 0;
}

ProcessResult Process::result() {
  reap(true);
  return {status_.value_or(-1), output_.read_all(), errors_.read_all()};
}

}  // namespace kp
