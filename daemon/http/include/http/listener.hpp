#pragma once

#include <cstddef>
#include <cstdint>
#include <list>
#include <string>
#include <vector>

#include "http/address.hpp"
#include "http/descriptors.hpp"
#include "http/io_thread.hpp"

namespace poolwatch::serving {

/// Accepts one port's connections on the first of its threads, and deals them to all in turn.
class Listener {
 public:
  /// Who gives way when connections or descriptors run short.
  enum class Role {
    work,   ///< The newcomer: it is refused at the limit, and waits while the reserve is not full.
    admin,  ///< Others: a scrape displaces an older connection, and may spend the reserve.
  };

  /// Listens on everything that the address resolves to. Throws std::system_error.
  Listener(const Address& address, Role role, std::vector<IoThread*> threads, Port& port,
           DescriptorReserve& reserve, Log& log);

  void start();
  /// From any thread. Takes the connections that the kernel has completed, then no more.
  void close();

  std::uint16_t port_number() const { return endpoints_.front().port(); }
  std::string url() const;
  bool is_loopback() const;

 private:
  struct Acceptor {
    Acceptor(boost::asio::io_context& context, boost::asio::ip::tcp protocol)
        : socket(context), protocol(protocol), backoff(context) {}

    boost::asio::basic_socket_acceptor<boost::asio::ip::tcp, IoExecutor> socket;
    boost::asio::ip::tcp protocol;
    Timer backoff;
    bool is_waiting = false;  ///< For a client, or for the backoff to end.
  };

  void listen_on(const boost::asio::ip::tcp::endpoint& endpoint);
  void wait_for_clients(Acceptor& acceptor);
  void on_clients(Acceptor& acceptor);
  /// Returns the error that stopped it, unless that is only the lack of another client.
  boost::system::error_code accept_up_to(int count, Acceptor& acceptor);
  void report(boost::system::error_code error);

  Role role_;
  std::vector<IoThread*> threads_;
  std::size_t next_thread_ = 0;
  Port& port_;
  DescriptorReserve& reserve_;
  Log& log_;
  Clock::time_point quiet_until_;
  std::vector<boost::asio::ip::tcp::endpoint> endpoints_;
  std::list<Acceptor> acceptors_;
};

}  // namespace poolwatch::serving
