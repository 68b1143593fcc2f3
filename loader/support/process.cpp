#include "support/process.hpp"

#include <fcntl.h>
#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

#include "support/error.hpp"
#include "support/file.hpp"

namespace kp {

ProcessResult run_process(const Strings& command) {
  Strings words = command;
  std::vector<char*> argv;
  for (std::string& word : words) argv.push_back(word.data());
  argv.push_back(nullptr);

  const File output = File::in_memory("output");
  const File errors = File::in_memory("errors");
  posix_spawn_file_actions_t actions;
  posix_spawn_file_actions_init(&actions);
  posix_spawn_file_actions_adddup2(&actions, output.descriptor(), STDOUT_FILENO);
  posix_spawn_file_actions_adddup2(&actions, errors.descriptor(), STDERR_FILENO);
  posix_spawn_file_actions_addopen(&actions, STDIN_FILENO, "/dev/null", O_RDONLY, 0);
  pid_t child = 0;
  const int code = posix_spawnp(&child, argv[0], &actions, nullptr, argv.data(), environ);
  posix_spawn_file_actions_destroy(&actions);
  if (code != 0) fail_errno(KP_SYSTEM_ERROR, "cannot run " + command[0], code);

  int status = 0;
  const bool exited = TEMP_FAILURE_RETRY(waitpid(child, &status, 0)) == child && WIFEXITED(status);
  return {exited ? WEXITSTATUS(status) : -1, output.read_all(), errors.read_all()};
}

}  // namespace kp
