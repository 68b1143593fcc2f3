#include "targets/nvrtc/forked_task.hpp"

#include <fcntl.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <csignal>

#include "support/error.hpp"

namespace kp {

ForkedTask::ForkedTask(const std::function<std::string()>& work) {
  std::array<int, 2> ends{};
  const pid_t child = pipe2(ends.data(), O_CLOEXEC) == 0 ? fork() : -1;
  if (child < 0) fail_errno(KP_SYSTEM_ERROR, "cannot start a compile");
  const auto [reading, writing] = ends;
  if (child > 0) {
    close(writing);
    done_ = reading;
    return;
  }
  prctl(PR_SET_PDEATHSIG, SIGKILL);  // it holds the cache's lock too
  try {
    answer_.write(work(), "a compile's result");
    if (write(writing, "", 1) == 1) std::_Exit(0);
  } catch (const std::exception&) {  // NOLINT(bugprone-empty-catch): get() finds no answer
  }
  std::_Exit(1);
}

ForkedTask::~ForkedTask() { close(done_); }

std::string ForkedTask::get() const {
  char signal = 0;
  return TEMP_FAILURE_RETRY(read(done_, &signal, 1)) == 1 ? answer_.read_all() : "";
}

void ForkedTask::reap() {
  while (TEMP_FAILURE_RETRY(wait(nullptr)) > 0) {
  }
}

}  // namespace kp
