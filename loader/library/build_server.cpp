#include "library/build_server.hpp"

#include <sys/prctl.h>
#include <sys/stat.h>
#include <unistd.h>

#include "model/cache/digest.hpp"
#include "support/lasting.hpp"

namespace kp {
namespace {

constexpr const char* idle_seconds = "600";  // after which a server ends

struct Servers {
  std::unique_ptr<BuildServer> idle;
};

/// What a new process would take from this one, and a build may depend on.
Strings inheritance(const fs::path& command) {
  std::error_code removed;
  Strings all{std::to_string(getpid()), std::to_string(geteuid()), std::to_string(getegid()),
              fs::current_path(removed), stamp(command)};
  for (char** variable = environ; variable && *variable; ++variable) all.emplace_back(*variable);
  return all;
}

/// As a container's first process does. The server would then be its child after all.
bool adopts_orphans() {
  int is_subreaper = 0;
  prctl(PR_GET_CHILD_SUBREAPER, &is_subreaper);
  return getpid() == 1 || is_subreaper != 0;
}

ino_t inode_of(const File& file) {
  struct stat status{};
  return fstat(file.descriptor(), &status) == 0 && S_ISSOCK(status.st_mode) ? status.st_ino : 0;
}

}  // namespace

BuildServer::BuildServer(const fs::path& command, std::pair<Channel, Channel> ends, Turn turn)
    : turn_(std::move(turn)),
      channel_(std::move(ends.first)),
      socket_(inode_of(channel_.socket)),
      caller_(getpid()),
      inherited_(inheritance(command)) {
  Process({command, "serve", idle_seconds}, false, ends.second.socket).result();
}

BuildServer::~BuildServer() {
  if (!has_socket()) {
    channel_.socket.forget();
  } else if (caller_ == getpid()) {
    channel_.hang_up();
  }
}

bool BuildServer::has_socket() const { return inode_of(channel_.socket) == socket_; }

std::unique_ptr<BuildServer> BuildServer::ask(const fs::path& command, const Strings& words,
                                              const std::string& source) {
  if (adopts_orphans()) return nullptr;
  auto server = std::move(Exclusive<Servers>()->idle);
  if (!server || !server->has_socket() || server->inherited_ != inheritance(command) ||
      server->channel_.is_ready()) {
    server.reset();
    static UnguardedLock only;
    Turn turn(only, std::try_to_lock);
    if (!turn) return nullptr;
    server.reset(new BuildServer(command, Channel::pair(), std::move(turn)));
  }
  std::string request;
  for (const std::string& word : words) request += word + '\0';
  server->channel_.send(request + '\0' + source);
  return server;
}

std::string BuildServer::finish(std::unique_ptr<BuildServer> server) {
  std::string answer = server->channel_.receive().value_or("");
  Exclusive<Servers>()->idle = std::move(server);
  return answer;
}

}  // namespace kp
