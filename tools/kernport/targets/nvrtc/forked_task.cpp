#include "targets/nvrtc/forked_task.hpp"

#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include <csignal>

#include "support/error.hpp"

namespace kp {

ForkedTask::ForkedTask(const std::function<std::string(const Receive&)>& work,
                       std::pair<Channel, Channel> ends)
    : channel_(std::move(ends.first)), child_(fork()) {
  if (child_ < 0) fail_errno(KP_SYSTEM_ERROR, "cannot start a compile");
  if (child_ > 0) return;
  prctl(PR_SET_PDEATHSIG, SIGKILL);  // it may hold the cache's lock too
  close(descriptor());               // so a parent that has ended before that is noticed
  const Receive receive = [&] {
    auto input = ends.second.receive();
    if (!input) std::_Exit(0);
    return std::move(*input);
  };
  try {
    ends.second.send(work(receive));
  } catch (const std::exception&) {  // NOLINT(bugprone-empty-catch): get() finds no answer
  }
  ends.second.hang_up();
  std::_Exit(0);
}

ForkedTask::~ForkedTask() {
  // Once it has hung up, its number may be another's.
  if (!channel_.is_ready()) kill(child_, SIGKILL);
}

void ForkedTask::reap() {
  while (TEMP_FAILURE_RETRY(wait(nullptr)) > 0) {
  }
}

}  // namespace kp
