#pragma once

#include <sys/types.h>

#include <boost/asio/ip/tcp.hpp>
#include <optional>

namespace poolwatch::serving {

/// Asks the kernel which user owns the other end of a TCP connection, as `ss -e` does. It needs no privilege.
/// For one thread at a time.
class SocketOwners {
 public:
  /// Opens its descriptor now, so that it works when the process has none left.
  SocketOwners();
  SocketOwners(const SocketOwners&) = delete;
  SocketOwners& operator=(const SocketOwners&) = delete;
  ~SocketOwners();

  /// Nothing if that end is in another network namespace, or has been closed, or if the kernel does not tell.
  /// Neither endpoint may be an IPv4-mapped address.
  std::optional<uid_t> owner_of(const boost::asio::ip::tcp::endpoint& theirs,
                                const boost::asio::ip::tcp::endpoint& ours) const;

 private:
  int netlink_;
};

}  // namespace poolwatch::serving
