#include "running/start_port.hpp"

#include <poll.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/un.h>

#include <array>
#include <cerrno>
#include <cstdlib>
#include <system_error>

#include "live/commands.hpp"
#include "proc/proc.hpp"

namespace poolwatch::dotnet::check {
namespace {

std::filesystem::path make_port_folder() {
  constexpr std::size_t longest_parent = 70;  // The path of a socket has at most 107 bytes.
  std::error_code missing;
  std::string parent = absolute(std::filesystem::temp_directory_path(missing), missing);
  // The variable has no way to quote its separators.
  if (parent.empty() || parent.size() > longest_parent || parent.find_first_of(",;") != std::string::npos)
    parent = "/tmp";
  std::string folder = parent + "/poolwatch-check-XXXXXX";
  if (mkdtemp(folder.data()) == nullptr)
    throw std::system_error(errno, std::generic_category(), "cannot make a folder in " + parent);
  return folder;
}

bool descends_from(std::int64_t pid, int ancestor) {
  while (pid > 1 && pid != ancestor) {
    const auto status = proc::read_file(proc::proc_folder(static_cast<int>(pid)) / "status");
    const auto parent = proc::numbers_after(status.value_or(""), "PPid:");
    pid = parent.empty() ? 0 : parent.front();
  }
  return pid == ancestor;
}

}  // namespace

StartPort::StartPort()
    : folder_(make_port_folder()), listener_(socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC | SOCK_NONBLOCK, 0)) {
  sockaddr_un address{.sun_family = AF_UNIX, .sun_path = {}};
  path().native().copy(address.sun_path, sizeof address.sun_path - 1);
  // A command may change its user, and a runtime that cannot connect waits for ever.
  if (bind(listener_.number(), reinterpret_cast<const sockaddr*>(&address), sizeof address) != 0 ||
      listen(listener_.number(), SOMAXCONN) != 0 || chmod(address.sun_path, 0666) != 0 ||
      chmod(folder_.c_str(), 0711) != 0) {
    const int error = errno;
    remove();
    throw std::system_error(error, std::generic_category(), "cannot listen at " + path().native());
  }
}

void StartPort::remove() const {
  unlink(path().c_str());
  rmdir(folder_.c_str());
}

int StartPort::serve(const std::vector<int>& others, int ancestor,
                     const std::function<void(const Arrival&)>& on_arrival) {
  while (true) {
    std::vector<pollfd> polled;
    polled.reserve(connections_.size() + others.size() + 1);
    for (const Connection& connection : connections_)
      polled.push_back({connection.socket->number(), POLLIN, 0});
    for (const int other : others) polled.push_back({other, POLLIN, 0});
    polled.push_back({listener_.number(), POLLIN, 0});
    poll(polled.data(), polled.size(), -1);

    auto result = polled.begin();
    std::vector<Connection> open;
    for (Connection& connection : connections_) {
      if ((result++)->revents == 0 || read_from(connection, on_arrival))
        open.push_back(std::move(connection));
    }
    connections_ = std::move(open);
    for (const int other : others) {
      if ((result++)->revents != 0) return other;
    }
    if (result->revents != 0) accept_one(ancestor);
  }
}

void StartPort::accept_one(int ancestor) {
  auto socket = std::make_shared<const proc::Descriptor>(
      accept4(listener_.number(), nullptr, nullptr, SOCK_CLOEXEC | SOCK_NONBLOCK));
  ucred peer{};
  socklen_t size = sizeof peer;
  if (getsockopt(socket->number(), SOL_SOCKET, SO_PEERCRED, &peer, &size) != 0) return;
  if (peer.uid == geteuid() || descends_from(peer.pid, ancestor))
    connections_.push_back({std::move(socket), peer.pid});
}

bool StartPort::read_from(Connection& connection, const std::function<void(const Arrival&)>& on_arrival) {
  // The runtime writes its greeting in one piece: 8 bytes of magic, its cookie, its pid and 2 spare bytes.
  std::array<char, 34> bytes{};
  const ssize_t count = recv(connection.socket->number(), bytes.data(), bytes.size(), 0);
  if (count <= 0) return count < 0 && errno == EAGAIN;
  if (std::exchange(connection.has_greeted, true)) return true;
  const std::string_view greeting(bytes.data(), static_cast<std::size_t>(count));
  if (greeting.size() < bytes.size() || !greeting.starts_with("ADVR_V1")) return false;

  if (known_runtimes_.emplace(greeting.substr(8, 16)).second) {
    const auto resume = [socket = connection.socket] {
      const std::string request = live::resume_request();
      send(socket->number(), request.data(), request.size(), MSG_NOSIGNAL);
    };
    on_arrival({connection.pid, resume});
  }
  return true;
}

}  // namespace poolwatch::dotnet::check
