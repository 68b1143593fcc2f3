#include "targets/nvrtc/forked_task.hpp"

#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <csignal>

#include "support/error.hpp"

namespace kp {

namespace {

bool send_byte(int socket) { return send(socket, "", 1, MSG_NOSIGNAL) == 1; }

bool await_byte(int socket) {
  char byte = 0;
  return TEMP_FAILURE_RETRY(read(socket, &byte, 1)) == 1;
}

}  // namespace

ForkedTask::ForkedTask(const std::function<std::string(const Receive&)>& work) {
  std::array<int, 2> ends{};
  const bool is_open = socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends.data()) == 0;
  const pid_t child = is_open ? fork() : -1;
  if (child < 0) fail_errno(KP_SYSTEM_ERROR, "cannot start a compile");
  socket_ = ends[child > 0 ? 0 : 1];
  close(ends[child > 0 ? 1 : 0]);
  if (child > 0) return;
  prctl(PR_SET_PDEATHSIG, SIGKILL);  // it may hold the cache's lock too
  const Receive receive = [this] {
    if (!await_byte(socket_)) std::_Exit(0);
    return input_.read_all();
  };
  try {
    answer_.write(work(receive), "a compile's result");
    if (send_byte(socket_)) std::_Exit(0);
  } catch (const std::exception&) {  // NOLINT(bugprone-empty-catch): get() finds no answer
  }
  std::_Exit(1);
}

ForkedTask::~ForkedTask() {
  shutdown(socket_, SHUT_WR);  // later children have copies, so closing it would tell nothing
  close(socket_);
}

void ForkedTask::give(std::string_view input) const {
  input_.write(input, "a compile's input");
  send_byte(socket_);  // if the child has ended, get() finds that
}

std::string ForkedTask::get() const { return await_byte(socket_) ? answer_.read_all() : ""; }

void ForkedTask::reap() {
  while (TEMP_FAILURE_RETRY(wait(nullptr)) > 0) {
  }
}

}  // namespace kp
