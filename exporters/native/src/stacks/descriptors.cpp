#include "stacks/descriptors.hpp"

#include <fmt/format.h>
#include <netdb.h>
#include <netinet/in.h>
#include <netinet/tcp.h>
#include <poll.h>
#include <sys/socket.h>
#include <sys/un.h>

#include <algorithm>
#include <array>
#include <cstdio>
#include <cstring>
#include <filesystem>
#include <memory>
#include <span>

namespace poolwatch::native {
namespace {

/// A thread that waits on more is an event loop, and has no one peer.
constexpr std::size_t most_descriptors_asked = 16;

template <class Value>
std::optional<Value> socket_option(int socket, int level, int name) {
  Value value{};
  socklen_t size = sizeof value;
  return getsockopt(socket, level, name, &value, &size) == 0 ? std::optional(value) : std::nullopt;
}

template <class SocketAddress>
std::string internet_peer(int socket, fmt::format_string<char*, char*> layout) {
  // Unlike getpeername(), this answers while the socket is still connecting.
  const auto peer = socket_option<SocketAddress>(socket, SOL_SOCKET, SO_PEERNAME);
  std::array<char, NI_MAXHOST> host{};
  std::array<char, NI_MAXSERV> port{};
  if (!peer || getnameinfo(reinterpret_cast<const sockaddr*>(&*peer), sizeof *peer, host.data(), host.size(),
                           port.data(), port.size(), NI_NUMERICHOST | NI_NUMERICSERV) != 0) {
    return {};
  }
  return fmt::format(layout, host.data(), port.data());
}

std::string unix_peer(int socket) {
  sockaddr_un peer{};
  socklen_t size = sizeof peer;
  getpeername(socket, reinterpret_cast<sockaddr*>(&peer), &size);
  return {peer.sun_path, strnlen(peer.sun_path, sizeof peer.sun_path)};
}

WaitTarget socket_target(int socket, int family) {
  WaitTarget target{.kind = WaitKind::socket};
  if (family == AF_INET) target.peer = internet_peer<sockaddr_in>(socket, "{}:{}");
  if (family == AF_INET6) target.peer = internet_peer<sockaddr_in6>(socket, "[{}]:{}");
  if (family == AF_UNIX) target.peer = unix_peer(socket);
  if (const auto tcp = socket_option<tcp_info>(socket, IPPROTO_TCP, TCP_INFO); tcp && !target.peer.empty()) {
    target.silent_for =
        std::chrono::milliseconds(std::min(tcp->tcpi_last_data_recv, tcp->tcpi_last_data_sent));
  }
  return target;
}

int weight_of(const WaitTarget& target) {
  if (!target.peer.empty()) return 2;
  return target.kind == WaitKind::other ? 0 : 1;
}

}  // namespace

WaitTarget target_of(int descriptor) {
  if (const auto family = socket_option<int>(descriptor, SOL_SOCKET, SO_DOMAIN)) {
    return socket_target(descriptor, *family);
  }
  std::error_code closed;
  const std::string link = std::filesystem::read_symlink(fmt::format("/proc/self/fd/{}", descriptor), closed);
  if (link.starts_with('/')) return {.kind = WaitKind::file, .name = link};
  if (link.starts_with("pipe:")) return {.kind = WaitKind::file, .name = "pipe"};
  return {};
}

WaitTarget main_target_of(const std::vector<int>& descriptors) {
  if (descriptors.empty()) return {.kind = WaitKind::sleep};
  std::vector<WaitTarget> targets(std::min(descriptors.size(), most_descriptors_asked));
  std::ranges::transform(std::span(descriptors).first(targets.size()), targets.begin(), target_of);
  WaitTarget main = std::ranges::max(targets, {}, weight_of);
  if (descriptors.size() > targets.size()) return {.kind = main.kind};
  for (const WaitTarget& other : targets) {
    if (weight_of(other) < weight_of(main)) continue;
    if (other.kind != main.kind) return {};
    if (other.peer != main.peer || other.name != main.name) return {.kind = main.kind};
    main.silent_for = std::min(main.silent_for, other.silent_for);
  }
  return main;
}

std::vector<int> descriptors_of_poll(const SystemCall& call) {
  std::vector<pollfd> entries(std::min<std::size_t>(call.arguments[1], most_descriptors_asked + 1));
  if (!read_memory(call.arguments[0], std::as_writable_bytes(std::span(entries)))) return {-1};
  std::vector<int> descriptors(entries.size());
  std::ranges::transform(entries, descriptors.begin(), &pollfd::fd);
  return descriptors;
}

std::vector<int> descriptors_of_select(const SystemCall& call) {
  const int count = std::clamp(static_cast<int>(call.arguments[0]), 0, FD_SETSIZE);
  std::vector<int> descriptors;
  for (const MemoryAddress address : std::span(call.arguments).subspan(1, 3)) {
    if (address == 0) continue;
    const auto set = read_value<fd_set>(address);
    if (!set) return {-1};
    for (int descriptor = 0; descriptor < count; ++descriptor) {
      if (FD_ISSET(descriptor, &*set)) descriptors.push_back(descriptor);
    }
  }
  return descriptors;
}

std::vector<int> descriptors_of_epoll(const SystemCall& call) {
  const std::string path = fmt::format("/proc/self/fdinfo/{}", static_cast<int>(call.arguments[0]));
  const std::unique_ptr<std::FILE, int (*)(std::FILE*)> file(std::fopen(path.c_str(), "re"), &std::fclose);
  if (!file) return {-1};
  std::vector<int> descriptors;
  std::array<char, 256> line{};
  while (descriptors.size() <= most_descriptors_asked && std::fgets(line.data(), line.size(), file.get())) {
    if (int watched = 0; std::sscanf(line.data(), "tfd: %d", &watched) == 1) descriptors.push_back(watched);
  }
  return descriptors;
}

}  // namespace poolwatch::native
