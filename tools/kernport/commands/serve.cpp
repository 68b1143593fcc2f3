#include <poll.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include <sstream>
#include <thread>

#include "commands/commands.hpp"
#include "support/channel.hpp"
#include "targets/nvrtc/forked_task.hpp"
#include "targets/nvrtc/quick_build.hpp"

namespace kp::commands {
namespace {

/// Leaves the caller's children, its terminal and its open files.
void detach() {
  if (fork() != 0) std::_Exit(0);
  setsid();
  prctl(PR_SET_CHILD_SUBREAPER, 1);
  for (const fs::path& each : std::vector<fs::path>(fs::directory_iterator("/proc/self/fd"), {})) {
    if (const int descriptor = std::stoi(each.filename()); descriptor > STDERR_FILENO)
      close(descriptor);
  }
}

/// Each build has a process of its own, so none leaves anything for the next.
std::unique_ptr<ForkedTask> start_build(const Parse& parse) {
  return std::make_unique<ForkedTask>([&](const ForkedTask::Receive& receive) {
    expect_nvrtc_build();
    std::istringstream request(receive());
    Strings words;
    for (std::string word; std::getline(request, word, '\0') && !word.empty();)
      words.push_back(word);
    std::cin.rdbuf(request.rdbuf());
    std::string library;
    parse(words, [&](const BuildOptions& options, const std::string& device) {
      library = cached_library(request_for(options, device), CacheWriter::Compilers::nvrtc);
    });
    return library;
  });
}

/// False if the loader has given up first.
bool await_answer(const ForkedTask& build, const Channel& loader) {
  std::array watched{pollfd{build.descriptor(), POLLIN},
                     pollfd{loader.socket.descriptor(), POLLIN}};
  TEMP_FAILURE_RETRY(poll(watched.data(), watched.size(), -1));
  return watched[0].revents != 0;
}

}  // namespace

void serve(const Parse& parse, std::chrono::seconds patience) {
  detach();
  const Channel loader{File(STDIN_FILENO)};
  const bool has_spare_cores = std::thread::hardware_concurrency() >= 4;  // a build uses two
  for (auto next = start_build(parse); loader.is_ready(patience);) {
    const auto request = loader.receive();
    if (!request) break;
    next->give(*request);
    const auto build = std::exchange(next, has_spare_cores ? start_build(parse) : nullptr);
    if (!await_answer(*build, loader)) break;
    loader.send(build->get());
    if (!next) next = start_build(parse);
    while (waitpid(-1, nullptr, WNOHANG) > 0) {
    }
  }
  loader.hang_up();
}

}  // namespace kp::commands
