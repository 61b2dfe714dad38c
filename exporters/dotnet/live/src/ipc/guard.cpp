#include "ipc/guard.hpp"

#include <poll.h>
#include <sys/ioctl.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <unistd.h>

#include <array>
#include <cstring>
#include <system_error>

namespace poolwatch::dotnet::live {
namespace {

/// One byte, with one descriptor beside it.
struct Parcel {
  char byte = 0;
  iovec data{&byte, 1};
  alignas(cmsghdr) std::array<char, CMSG_SPACE(sizeof(int))> control{};
  msghdr message{nullptr, 0, &data, 1, control.data(), control.size(), 0};
};

/// The other process. It is forked from one with threads, so it only makes system calls, and allocates
/// nothing.
class Guard {
 public:
  [[noreturn]] void run(int orders) {
    constexpr int look_every_ms = 500;
    polled_[0] = {orders, POLLIN, 0};
    while (true) {
      poll(polled_.data(), count_, count_ > 1 ? look_every_ms : -1);
      for (std::size_t at = count_ - 1; at > 0; --at) {
        if (polled_[at].revents != 0 || is_neglected(at)) release(at);
      }
      if (polled_[0].revents != 0) take_order();
    }
  }

 private:
  static constexpr std::size_t most_sockets = 1000;

  struct Unread {
    int bytes = 0;
    std::chrono::steady_clock::time_point since{};
  };

  bool is_neglected(std::size_t at) {
    const auto now = std::chrono::steady_clock::now();
    int bytes = 0;
    ioctl(polled_[at].fd, FIONREAD, &bytes);
    Unread& unread = unread_[at];
    if (unread.bytes == 0 || bytes < unread.bytes) unread.since = now;
    unread.bytes = bytes;
    return now - unread.since >= longest_unread;
  }

  void release(std::size_t at) {
    shutdown(polled_[at].fd, SHUT_RDWR);
    close(polled_[at].fd);
    --count_;
    polled_[at] = polled_[count_];
    unread_[at] = unread_[count_];
  }

  void take_order() {
    Parcel parcel;
    if (recvmsg(polled_[0].fd, &parcel.message, 0) <= 0) _exit(0);
    const cmsghdr* header = CMSG_FIRSTHDR(&parcel.message);
    if (header == nullptr) return;
    int socket = -1;
    std::memcpy(&socket, CMSG_DATA(header), sizeof socket);
    if (count_ == most_sockets) {
      close(socket);
      return;
    }
    polled_[count_] = {socket, 0, 0};  // A hang-up is reported unasked.
    unread_[count_++] = {};
  }

  std::array<pollfd, most_sockets> polled_{};  ///< The first is the socket on which the others come.
  std::array<Unread, most_sockets> unread_{};
  std::size_t count_ = 1;
};

int start_guard() {
  std::array<int, 2> ends{};
  if (socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, ends.data()) != 0) {
    throw std::system_error(errno, std::generic_category(), "cannot start the guard process");
  }
  const pid_t child = fork();
  if (child == 0) {
    setsid();  // Out of reach of Ctrl-Z.
    prctl(PR_SET_NAME, "poolwatch-guard");
    dup2(ends[1], 0);
    closefrom(1);
    Guard().run(0);
  }
  const int error = errno;
  close(ends[1]);
  if (child > 0) return ends[0];
  close(ends[0]);
  throw std::system_error(error, std::generic_category(), "cannot start the guard process");
}

}  // namespace

void guard_socket(int socket) {
  static const int orders = start_guard();
  Parcel parcel;
  cmsghdr* header = CMSG_FIRSTHDR(&parcel.message);
  header->cmsg_len = CMSG_LEN(sizeof socket);
  header->cmsg_level = SOL_SOCKET;
  header->cmsg_type = SCM_RIGHTS;
  std::memcpy(CMSG_DATA(header), &socket, sizeof socket);
  // If somebody has killed the guard, we go on without it.
  sendmsg(orders, &parcel.message, MSG_NOSIGNAL | MSG_DONTWAIT);
}

}  // namespace poolwatch::dotnet::live
