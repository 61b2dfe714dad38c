#pragma once

#include <sys/socket.h>
#include <unistd.h>

#include <boost/asio/basic_waitable_timer.hpp>
#include <boost/asio/io_context.hpp>
#include <boost/asio/ip/tcp.hpp>
#include <cerrno>
#include <chrono>

namespace poolwatch::serving {

// Asio's default, type-erased executor would be copied and queried in every operation.
using IoExecutor = boost::asio::io_context::executor_type;
using Socket = boost::asio::basic_stream_socket<boost::asio::ip::tcp, IoExecutor>;
using Timer =
    boost::asio::basic_waitable_timer<std::chrono::steady_clock,
                                      boost::asio::wait_traits<std::chrono::steady_clock>, IoExecutor>;

/// Asio's own open() and accept() leave a descriptor to every child process, which then keeps the port or
/// the connection open. So we make each descriptor ourselves, with SOCK_CLOEXEC, and hand it over with this.
/// `descriptor` is what the system call has just returned.
template <class SocketOrAcceptor>
boost::system::error_code give_descriptor(SocketOrAcceptor& socket, boost::asio::ip::tcp protocol,
                                          int descriptor) {
  if (descriptor < 0) return {errno, boost::system::system_category()};
  boost::system::error_code error = boost::asio::error::no_memory;
  try {
    socket.assign(protocol, descriptor, error);
  } catch (const std::bad_alloc&) {
    // The error says so already.
  }
  if (error) ::close(descriptor);
  return error;
}

template <class SocketOrAcceptor>
boost::system::error_code open_socket(SocketOrAcceptor& socket, boost::asio::ip::tcp protocol) {
  return give_descriptor(socket, protocol, ::socket(protocol.family(), SOCK_STREAM | SOCK_CLOEXEC, 0));
}

}  // namespace poolwatch::serving
