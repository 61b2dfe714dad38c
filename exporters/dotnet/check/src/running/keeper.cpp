#include "running/keeper.hpp"

#include <poll.h>
#include <spawn.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/wait.h>

#include <array>
#include <cerrno>
#include <system_error>

#include "proc/proc.hpp"
#include "running/signals.hpp"
#include "text/text.hpp"

// Each message on the line is one int. The keeper sends the errno of the command's start, and later its exit
// code. We send the numbers of signals.
namespace poolwatch::dotnet::check {
namespace {

void send_number(int line, int number) { send(line, &number, sizeof number, MSG_NOSIGNAL); }

std::optional<int> receive_number(int line) {
  int number = 0;
  ssize_t count = 0;
  // If the other end closed with a message unread, that is reported first, and once.
  do {
    count = recv(line, &number, sizeof number, 0);
  } while (count < 0 && (errno == EINTR || errno == ECONNRESET));
  return count == sizeof number ? std::optional(number) : std::nullopt;
}

std::vector<char*> pointers_to(const std::vector<std::string>& texts) {
  std::vector<char*> pointers;
  pointers.reserve(texts.size() + 1);
  for (const std::string& text : texts) pointers.push_back(const_cast<char*>(text.c_str()));
  pointers.push_back(nullptr);
  return pointers;
}

/// The other process.
class KeeperProcess {
 public:
  KeeperProcess(int line, StartPort& port) : line_(line), port_(port) {}

  void run(const Keeper::Launch& launch) noexcept {
    prctl(PR_SET_CHILD_SUBREAPER, 1);
    prctl(PR_SET_NAME, "poolwatch-keep");
    std::signal(SIGCHLD, SIG_DFL);
    const Signals children{SIGCHLD};
    const int error = spawn(launch);
    if (error != 0) port_.remove();
    send_number(line_, error);
    if (error != 0) return;

    // What ends the command's group must not end us, and nobody may wait for us to close a pipe.
    setsid();
    for (const int file : proc::list_ids("/proc/self/fd")) {
      if (file != line_ && file != port_.descriptor() && file != children.descriptor()) close(file);
    }
    std::error_code stays;
    std::filesystem::current_path("/", stays);

    while (reap()) {
      if (wait_for_news(children.descriptor())) children.take();
    }
  }

 private:
  int spawn(const Keeper::Launch& launch) {
    if (launch.command.prints_to_standard_error) dup2(STDERR_FILENO, STDOUT_FILENO);
    posix_spawnattr_t attributes;
    posix_spawnattr_init(&attributes);
    posix_spawnattr_setsigmask(&attributes, &launch.signal_mask);
    posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETSIGMASK);
    const std::vector<char*> arguments = pointers_to(launch.command.arguments);
    return posix_spawnp(&command_, arguments.front(), nullptr, &attributes, arguments.data(),
                        pointers_to(launch.variables).data());
  }

  /// Whether it was a child that has ended.
  bool wait_for_news(int children) {
    if (is_alone_) {
      port_.serve({children}, getpid(), [](const StartPort::Arrival& arrival) { arrival.resume(); });
      return true;
    }
    std::array<pollfd, 2> polled{{{children, POLLIN, 0}, {line_, POLLIN, 0}}};
    poll(polled.data(), polled.size(), -1);
    if (polled[1].revents != 0) {
      const auto number = receive_number(line_);
      is_alone_ = !number;
      if (number && command_ != 0) kill(command_, *number);
    }
    return polled[0].revents != 0;
  }

  /// Whether any child is left.
  bool reap() {
    constexpr int killed = 128;
    std::optional<int> exit_code;
    int status = 0;
    pid_t child = 0;
    while ((child = waitpid(-1, &status, WNOHANG)) > 0) {
      if (child != command_) continue;
      command_ = 0;
      exit_code = WIFSIGNALED(status) ? killed + WTERMSIG(status) : WEXITSTATUS(status);
    }
    const bool has_children = child == 0;
    if (!has_children) port_.remove();
    if (exit_code) send_number(line_, *exit_code);
    return has_children;
  }

  const int line_;
  StartPort& port_;
  pid_t command_ = 0;
  bool is_alone_ = false;
};

}  // namespace

Keeper::Keeper(const Launch& launch, StartPort& port) : line_(fork_keeper(launch, port)) {
  if (const int error = receive_number(line_.number()).value_or(ECHILD); error != 0) {
    throw std::system_error(error, std::generic_category(),
                            "cannot run " + text::printable(launch.command.arguments.front()));
  }
}

proc::Descriptor Keeper::fork_keeper(const Launch& launch, StartPort& port) {
  std::array<int, 2> ends{-1, -1};
  const bool has_line = socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, ends.data()) == 0;
  proc::Descriptor ours(ends[0]);
  const proc::Descriptor its(ends[1]);
  pid_ = has_line ? fork() : -1;
  if (pid_ == 0) {
    KeeperProcess(its.number(), port).run(launch);
    _exit(0);
  }
  if (pid_ > 0) return ours;
  const int error = errno;
  port.remove();
  throw std::system_error(error, std::generic_category(), "cannot start a process");
}

std::optional<int> Keeper::wait_for_exit_code() const { return receive_number(line_.number()); }

void Keeper::signal_command(int number) const { send_number(line_.number(), number); }

}  // namespace poolwatch::dotnet::check
